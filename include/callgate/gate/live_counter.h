#pragma once

#include <string>
#include <vector>

#include "callgate/gate/counter_key.h"
#include "callgate/json/tree.h"
#include "callgate/store/store.h"

namespace callgate::gate {

/// An open counter, as people are shown it.
struct LiveCounter {
  CounterKey key;
  store::Record record;
  Duration resets_in;

  /// In the order of their keys. Blocks, and throws store::Unavailable.
  static std::vector<LiveCounter> list(store::Store& store);

  /// Its own name, or else that of the rule that last charged it.
  [[nodiscard]] const std::string& name() const { return key.name.empty() ? record.rule : key.name; }
  /// Whether `callgate reset --counter` means it by this name.
  [[nodiscard]] bool is_called(std::string_view wanted) const;
  [[nodiscard]] bool is_bounded() const { return record.most != Amount::ceiling(); }
  [[nodiscard]] json::Tree to_json() const;
};

}  // namespace callgate::gate
