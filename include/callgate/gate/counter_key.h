#pragma once

#include <optional>
#include <string>

#include "callgate/gate/party.h"
#include "callgate/policy/counter.h"

namespace callgate::gate {

/// A counter's key in the store is a JSON array of these fields, in this order.
struct CounterKey {
  /// Stands for the server of a budget that servers share.
  static constexpr std::string_view kEveryServer = "*";

  std::string server;
  std::string file;
  std::string tool;
  std::string name;
  std::string guard;
  std::string window;
  std::string scope;
  /// Empty, `caller ID`, `session NONCE` or `address ADDRESS`.
  std::string owner;

  static std::string of(const policy::Counter& counter, const Party& party);
  static std::optional<CounterKey> parse(std::string_view key);
  /// The start of a key, which is the same for every owner of its counter.
  static std::string_view without_owner(std::string_view key);

  [[nodiscard]] bool is_budget() const { return guard == policy::Counter::kBudgetGuard; }
};

}  // namespace callgate::gate
