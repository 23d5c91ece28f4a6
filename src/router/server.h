#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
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

  /// One of its open requests. The count may outlast the server's entry.
  struct Slot {
    std::shared_ptr<const void> count;
    gate::Occupancy occupancy;
  };
  /// Nothing if it has `times` its `max_requests` open.
  [[nodiscard]] std::optional<Slot> occupy(std::size_t times = 1) const {
    Slot slot{requests, gate::Occupancy(requests.get())};
    if (++*requests > times * max_requests && max_requests != 0) return std::nullopt;
    return slot;
  }
  [[nodiscard]] Response too_busy() const {
    return Response::of(
        {503, mcp::kInternalError,
         fmt::format("{} has {} requests open; retry, or raise its max_requests", name, max_requests)});
  }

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
  /// It differs if the group's lists may.
  std::string signature;
  std::size_t sessions_per_caller = 0;
  /// It is the longest of its servers' idle timeouts.
  Duration idle_timeout{};

  /// The caller with the group's servers among its own, if its token was issued for the group's URL.
  [[nodiscard]] identity::CallerPtr admit(const identity::CallerPtr& caller) const;
  /// Whether the caller may use any of its servers.
  [[nodiscard]] bool admits(const identity::CallerPtr& caller) const;
};

/// Fills in what follows from the group's servers.
std::shared_ptr<const Group> make_group(Group group);

}  // namespace callgate::router
