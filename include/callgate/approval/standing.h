#pragma once

#include <string>
#include <vector>

#include "callgate/json/tree.h"
#include "callgate/json/writer.h"
#include "callgate/store/store.h"

namespace callgate::approval {

/// A person's word that one caller may use one tool on one destination, for a time. The functions that take a
/// store block, and throw std::runtime_error.
struct Standing {
  static constexpr std::int64_t kMost = 1000;
  static constexpr std::chrono::days kLongest{365};

  /// The id of the request that it was given with.
  std::string id;
  std::string server;
  std::string caller;
  std::string tool;
  /// The first letters of the destination, enough for a person to know it again.
  std::string hint;
  std::string by;
  Time expires;
  /// The code of the caller, the tool and the destination.
  std::string key;

  /// Asks for the standing approvals of all callers, which their keys tell apart.
  static store::Get all();
  /// One for each suspect value of a request that still has its arguments. Throws if it has none.
  static std::vector<Standing> for_request(const store::Approval& request, const std::string& by,
                                           Duration life);
  /// The soonest to expire comes first.
  static std::vector<Standing> list(store::Store& store);

  void save(store::Store& store) const;
  void withdraw(store::Store& store) const;
  /// `action` is `remember` or `forget`.
  [[nodiscard]] json::Members audit_record(std::string_view action, std::string_view actor) const;
  [[nodiscard]] json::Tree to_json() const;
};

}  // namespace callgate::approval
