#pragma once

#include <string_view>

namespace callgate::os {

/// Keeps a TCP socket from children, and gives it keep-alive probes and no send delay. Sockets that are
/// accepted from it have the same TCP options. `host` is the address that it will connect to or listen on.
void tune_socket(int socket, std::string_view host);

bool is_listening(int socket);

}  // namespace callgate::os
