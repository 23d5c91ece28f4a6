#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "approval_notifier.h"
#include "callgate/admin/listener.h"
#include "callgate/frontend/stdio.h"
#include "callgate/tracing/exporter.h"
#include "known_pauses.h"
#include "reloader.h"
#include "watchdog.h"
#include "worker.h"

namespace callgate::service {

/// A running proxy: a client on stdio, or a listener that deals connections to a loop on each thread.
class Daemon {
 public:
  Daemon(ConfigPtr config, store::Store& store, Source source);

  int run();

 private:
  /// Each of the later ones ends when there is nothing more to wait for, or its time is up.
  enum class Stage : std::uint8_t { serving, draining, abandoning, leaving, ending_children, flushing };

  [[nodiscard]] net::Loop& home() { return loops_.front(); }
  /// Adds which policies are in force.
  [[nodiscard]] json::Members with_policies(json::Members record) const;
  Plan make_plan();
  void start_serving();
  void warn_of_shadow();
  void dispatch(os::Descriptor socket, std::string peer);
  void on_load(const Reloader::Attempt& attempt);
  /// Returns why not, or nothing.
  std::string try_to_adopt(const Reloader::Attempt& attempt);
  /// Runs `task` on every worker's own thread.
  void on_each_worker(const std::function<void(Worker&)>& task);
  void expose(metrics::Exposition& out) const;
  [[nodiscard]] admin::View view() const;

  void on_signal(int signal);
  void enter(Stage stage);
  [[nodiscard]] bool stage_is_done() const;
  void check_stage();

  ConfigPtr config_;
  std::string source_name_;
  Budget budget_;
  audit::Log audit_;
  KnownPauses pauses_;
  std::unique_ptr<tracing::Exporter> spans_;
  gate::ProcessContext process_context_;
  net::HttpShared http_shared_;
  frontend::Traffic traffic_;
  os::BlockingPool blocking_pool_;
  CallerAccounts accounts_{process_context_.store, audit_};
  /// The first runs on the main thread, and is home to the listeners, the signals and the children.
  std::vector<net::Loop> loops_;
  std::list<net::Signal> signals_;
  net::ChildSupervisor supervisor_;
  BackendSet backends_;
  ApprovalNotifier notifier_;
  std::shared_ptr<const identity::Realm> realm_;
  std::list<Worker> workers_;
  std::list<Worker>::iterator next_worker_;
  std::optional<net::Listener> listener_;
  std::optional<admin::Listener> admin_;
  std::unique_ptr<frontend::Stdio> stdio_;
  std::optional<Reloader> reloader_;
  std::optional<net::Listener> reload_listener_;
  std::optional<Watchdog> watchdog_;
  std::size_t reloads_ = 0;
  /// Empty unless the last reload was refused.
  std::string reload_error_;

  net::Timer shadow_timer_{home(), [this] { warn_of_shadow(); }};
  net::Timer stage_timer_;
  Stage stage_ = Stage::serving;
  net::Clock::time_point stage_ends_;
  std::atomic<std::size_t> drained_{0};
  bool signalled_ = false;
};

}  // namespace callgate::service
