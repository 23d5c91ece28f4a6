#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/net/flow.h"
#include "callgate/net/signal.h"
#include "callgate/net/stream.h"
#include "callgate/os/spawn.h"

namespace callgate::net {

struct Exit {
  /// For a signal it is 128 plus the number, as in a shell.
  int status = 0;
  /// It was cancelled, and had to be sent a signal.
  bool forced = false;
};

/// A child process. Cancelling it closes its input, and after a grace each signals its group with TERM and
/// KILL.
class Child : public Flow {
 public:
  static constexpr Duration kGrace{1500};

  class Handler {
   public:
    virtual void on_output(std::string_view bytes) = 0;
    /// It has closed its input or its output, and may or may not be about to exit.
    virtual void on_stream_closed() = 0;
    /// The last call.
    virtual void on_exit(Exit exit) = 0;

   protected:
    ~Handler() = default;
  };

  /// Brings its confinement up to date, and returns why it must not be given work now, or an empty string.
  [[nodiscard]] virtual std::string check_confinement() = 0;
  virtual void write(std::string_view bytes) = 0;
  virtual void close_input() = 0;
  /// Like cancel(), but the handler hears of the exit.
  virtual void ask_to_exit() = 0;
  [[nodiscard]] virtual std::optional<Exit> exit() const = 0;
  /// Nothing of its group is left.
  [[nodiscard]] virtual bool is_gone() const = 0;
  [[nodiscard]] virtual std::size_t queued() const = 0;
  /// The program and its process id, as in the log, where its standard error goes.
  [[nodiscard]] virtual const std::string& label() const = 0;
};

/// Starts children, and ends each one's whole process group. It reaps every child of this process, so a
/// process has only one.
class ChildSupervisor {
 public:
  ChildSupervisor(Loop& loop, os::ProtectedPaths paths);
  /// Kills those that remain.
  ~ChildSupervisor();

  /// Throws std::runtime_error.
  std::shared_ptr<Child> spawn(const os::Launch& launch, Child::Handler& handler);

  /// Keeps these from all confined children. One from which they cannot be kept is killed.
  void protect(os::ProtectedPaths paths);

  /// It also counts those that are being ended.
  [[nodiscard]] std::size_t size() const { return children_.size(); }

 private:
  class Process;

  struct Watch;

  void reap();
  void await_changes();
  void renew_confinements();

  Loop& loop_;
  Signal on_death_;
  os::ProtectedPaths protected_;
  /// It is made for the first confined child.
  std::unique_ptr<Watch> watch_;
  /// The `unguarded` file of the latest os::Layout.
  std::string unguarded_;
  std::map<const Process*, std::shared_ptr<Process>> children_;
};

}  // namespace callgate::net
