#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgate/identity/caller.h"
#include "callgate/json/tree.h"
#include "callgate/policy/decide.h"
#include "callgate/store/store.h"

namespace callgate::gate {

/// How marks lie in the store: each caller's on a collection of its own, and the callers who have any on one
/// more.
struct StoredMark {
  std::string caller_id;
  std::string caller;
  std::string mark;
  /// These two describe the latest call that left the mark.
  std::string server;
  std::string by;
  Time expires;

  /// The callers who have marks or a StoredMemory, by their ids, with their names.
  static store::Get callers();
  static store::Put to_enlist(const identity::Caller& caller);
  static store::Get those_of(const identity::Caller& caller);
  /// In the order in which to write them.
  static std::vector<store::Put> to_leave(const std::vector<policy::Mark>& marks,
                                          const identity::Caller& caller, std::string_view server,
                                          std::string_view by);
  /// Blocks, and throws std::runtime_error.
  static std::vector<StoredMark> list(store::Store& store);
  [[nodiscard]] store::Put to_clear() const;
  [[nodiscard]] json::Tree to_json() const;
};

}  // namespace callgate::gate
