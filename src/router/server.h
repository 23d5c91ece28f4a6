#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "callgate/router/group.h"
#include "callgate/router/names.h"
#include "reply_reader.h"

namespace callgate::router {

/// A server under one name. A reload changes its entry, and leaves it without a gate if it is removed.
struct Server : ServerEntry {
  enum class Speaks : std::uint8_t { unknown, only_sessions, only_stateless };

  explicit Server(const ServerEntry& entry) : ServerEntry(entry), names(entry.name) {}

  Names names;
  /// What earlier handshakes have shown, which saves later ones an attempt.
  Speaks speaks = Speaks::unknown;
  /// Replies that are answered, and have yet to end.
  List<ReplyReader> lingering;
};

/// What one URL leads to: servers that are merged, or one that is only translated.
struct Group {
  std::string name;
  std::vector<std::shared_ptr<Server>> servers;
  bool merges = false;
  bool searches = false;
  /// Those that some of its servers are passed, and the others must not see.
  std::vector<std::string> private_headers;
  /// It differs if the group's lists may.
  std::string signature;
  std::size_t sessions_per_caller = 0;
  /// The longest of its servers'.
  Duration idle_timeout{};

  /// The caller with the group's servers among its own, if its token was issued for the group's URL.
  [[nodiscard]] identity::CallerPtr admit(const identity::CallerPtr& caller) const;
};

}  // namespace callgate::router
