#pragma once

#include <string>
#include <string_view>

#include "callgate/base/units.h"
#include "callgate/os/files.h"

/// Unix sockets, by their paths.
namespace callgate::os {

/// Never blocks, and ignores failure. A leading `@` means the abstract namespace.
void send_datagram(const std::string& path, std::string_view message);

/// A non-blocking socket that only its owner may connect to. It replaces one that nobody listens on. Throws
/// std::runtime_error.
Descriptor listen_locally(const std::string& path);
/// Connects, and returns all that comes until the other end closes. Throws std::runtime_error.
std::string ask_locally(const std::string& path, Duration timeout);

}  // namespace callgate::os
