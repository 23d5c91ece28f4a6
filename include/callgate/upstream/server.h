#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>

#include "callgate/gate/upstream.h"
#include "callgate/net/child_supervisor.h"
#include "callgate/upstream/caller_templates.h"
#include "callgate/upstream/target.h"

namespace callgate::upstream {

struct Settings {
  /// Its command is empty for a server at a URL.
  os::Launch launch;
  Target target;
  CallerTemplates per_caller;
  /// The URL is known to speak the old HTTP+SSE transport, which is otherwise detected.
  bool old_style = false;
  std::size_t max_message = 64 * kMiB;
  /// It caps the sessions that callgate keeps itself: children, and streams to an old-style server.
  std::size_t max_sessions = 64;
  /// One grant or JWT subject may have this many of those sessions.
  std::size_t max_sessions_per_caller = 16;
  Duration idle_timeout = std::chrono::minutes(30);

  [[nodiscard]] bool is_command() const { return !launch.command.empty(); }
};

/// One MCP server, however it is reached. Its children and old-style streams live on the home loop.
class Server {
 public:
  Server(net::Loop& home, net::ChildSupervisor& supervisor, Settings settings, Budget& budget);
  ~Server();

  /// For a process with one client: starts the command, if it is one, now and once only.
  /// Throws std::runtime_error.
  void dedicate(net::Task on_exit);

  /// The way to it from `loop`.
  [[nodiscard]] std::unique_ptr<gate::Upstream> connect(net::Loop& loop);

  /// Takes up the two caps on sessions. Those that are open stay.
  void adopt_caps(const Settings& settings);
  void end_sessions_of(const identity::CallerTest& is_meant);
  /// Ends every session. Children may take a while to go.
  void close();
  [[nodiscard]] std::optional<net::Exit> last_exit() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace callgate::upstream
