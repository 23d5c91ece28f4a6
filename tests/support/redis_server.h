#pragma once

#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "callgate/os/files.h"

namespace callgate::testing {

/// A Redis of the test's own, on loopback, that saves nothing.
class RedisServer {
 public:
  RedisServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* raw = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    // Kept bound, so that no other test takes the port before Redis does.
    const os::Descriptor reserved(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    if (setsockopt(reserved.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
        bind(reserved.get(), raw, size) != 0 || getsockname(reserved.get(), raw, &size) != 0) {
      os::fail("cannot find a free port");
    }
    port_ = std::to_string(ntohs(address.sin_port));
    std::vector<std::string> words{"redis-server", "--port", port_,       "--bind",   "127.0.0.1",
                                   "--save",       "",       "--logfile", "/dev/null"};
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    if (posix_spawnp(&pid_, argv[0], nullptr, nullptr, argv.data(), environ) != 0)
      throw std::runtime_error("install redis-server");
    for (int tries = 0; tries < 2000 && !accepts(raw); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  RedisServer(const RedisServer&) = delete;
  RedisServer& operator=(const RedisServer&) = delete;
  ~RedisServer() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] std::string url() const { return "redis://127.0.0.1:" + port_; }

 private:
  static bool accepts(const sockaddr* address) {
    const os::Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return probe && connect(probe.get(), address, sizeof(sockaddr_in)) == 0;
  }

  std::string port_;
  pid_t pid_ = 0;
};

}  // namespace callgate::testing
