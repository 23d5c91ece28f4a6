#pragma once

#include <list>

#include "callgate/net/child_supervisor.h"
#include "callgate/store/operations.h"

namespace callgate::approval {

/// Runs the operator's command for each request, which gets it as JSON on standard input and in no other way.
/// A run is ended when its request expires.
class CommandNotifier {
 public:
  static constexpr std::size_t kMostRunning = 32;

  CommandNotifier(net::Loop& loop, net::ChildSupervisor& supervisor, std::string shell_command);
  CommandNotifier(const CommandNotifier&) = delete;
  CommandNotifier& operator=(const CommandNotifier&) = delete;
  ~CommandNotifier();

  void announce(const store::Approval& request);
  [[nodiscard]] bool busy() const;

 private:
  class Run;

  net::Loop& loop_;
  net::ChildSupervisor& supervisor_;
  std::string command_;
  std::list<Run> runs_;
};

}  // namespace callgate::approval
