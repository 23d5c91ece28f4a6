#pragma once

#include <functional>
#include <list>

#include "callgate/net/child_supervisor.h"
#include "callgate/os/desktop.h"
#include "callgate/store/operations.h"

namespace callgate::approval {

/// Runs a command for each request, which gets it as JSON on standard input.
/// A run is ended when its request expires.
class CommandNotifier {
 public:
  static constexpr std::size_t kMostRunning = 32;

  using Command = std::function<os::Launch(const store::Approval&)>;

  CommandNotifier(net::Loop& loop, net::ChildSupervisor& supervisor, Command command);
  CommandNotifier(const CommandNotifier&) = delete;
  CommandNotifier& operator=(const CommandNotifier&) = delete;
  ~CommandNotifier();

  void announce(const store::Approval& request);
  [[nodiscard]] bool busy() const;

 private:
  class Run;

  net::Loop& loop_;
  net::ChildSupervisor& supervisor_;
  Command command_;
  std::list<Run> runs_;
};

/// The command that announces a request on the desktop. It has none of the call's arguments, as other users
/// can read a command's.
os::Launch desktop_notification(const os::Desktop& desktop, const store::Approval& request);

}  // namespace callgate::approval
