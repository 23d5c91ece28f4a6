#pragma once

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <span>

namespace callgate::os {

/// Gives `take` each event that is waiting, with its name. The descriptor must not block.
template <typename Take>
void read_events(int descriptor, const Take& take) {
  std::array<char, 4096> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before use
  for (ssize_t size = 0; (size = read(descriptor, bytes.data(), bytes.size())) > 0;) {
    for (auto rest = std::span(bytes).first(static_cast<std::size_t>(size)); !rest.empty();) {
      inotify_event event{};
      std::memcpy(&event, rest.data(), sizeof(event));
      take(event, event.len > 0 ? &rest[sizeof(event)] : "");
      rest = rest.subspan(sizeof(event) + event.len);
    }
  }
}

}  // namespace callgate::os
