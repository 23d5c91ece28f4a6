#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "callgate/gate/loop_context.h"
#include "callgate/gate/request_table.h"
#include "callgate/gate/session_table.h"
#include "callgate/gate/tool_catalog.h"
#include "callgate/gate/trial.h"
#include "callgate/gate/upstream.h"
#include "callgate/identity/session_ids.h"
#include "callgate/metrics/server_metrics.h"

namespace callgate::gate {

struct Settings {
  /// The server's name in the log, session ids and counters.
  std::string name;
  /// The longest that a server may stay silent on a call.
  Duration timeout = std::chrono::minutes(5);
  /// The largest message that can be held to be inspected.
  std::size_t max_message = 64 * kMiB;
  Terms terms;
  /// How long a call waits for its approver.
  Duration hold = std::chrono::seconds(45);
  /// There may be several callers, so each task's owner is kept.
  bool tells_callers_apart = false;
  std::size_t sessions_per_caller = 256;
  /// When an unused session no longer counts toward that.
  Duration idle_timeout = std::chrono::minutes(30);
};

/// What one server's gates on all loops have in common.
struct Shared {
  /// Null if nobody could read it.
  std::shared_ptr<metrics::ServerMetrics> metrics;
  RequestTable requests;
  SessionTable sessions;
  ToolCatalog catalog;
};

/// Is told when a new policy may have changed the list of tools.
class ListWatcher : public Linked<ListWatcher> {
 public:
  virtual void on_new_list() = 0;

 protected:
  ~ListWatcher() = default;
};

/// Judges every message between clients and one server, on one loop.
class Gate {
 public:
  Gate(LoopContext& loop_context, Shared& shared, Settings settings,
       std::shared_ptr<const policy::Policy> policy, Upstream& upstream);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// Starts an exchange. Dropping the flow says that the client has left.
  [[nodiscard]] net::FlowPtr submit(Request&& request, ClientSink& sink);

  /// Starts an exchange whose reply nobody wants.
  void submit_unattended(Request request);

  /// Until the watcher is destroyed.
  void watch_list(ListWatcher& watcher) { watchers_.push_back(watcher); }
  /// Judges later calls by `policy`, and tells listening clients if their list of tools may have changed.
  void adopt(const Settings& settings, std::shared_ptr<const policy::Policy> policy);
  /// Ends every exchange of these callers.
  void disconnect(const identity::CallerTest& is_meant);

  /// Ends the streams that would never end by themselves, and those that open later.
  void drain();
  /// Tells the calls that wait for approval to retry, and holds no more.
  void stop_holding();
  /// Answers everything still in flight with an error, and all that comes later.
  void abandon();

  /// Nothing refers to it any more.
  [[nodiscard]] bool is_idle() const { return calls_.empty(); }
  [[nodiscard]] net::Loop& loop() const { return loop_context_.loop; }
  [[nodiscard]] Budget& budget() const { return loop_context_.process.budget; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool server_reads_mirror() const { return upstream_.reads_mirror(); }

 private:
  friend class Call;

  const identity::SessionIds& session_ids();
  [[nodiscard]] std::optional<policy::Refusal> pause_for(const identity::Caller& caller) const;
  LoopContext& loop_context_;
  Shared& shared_;
  Settings settings_;
  std::shared_ptr<const policy::Policy> policy_;
  Upstream& upstream_;

  std::optional<identity::SessionIds> session_ids_;
  unsigned key_generation_ = 0;
  bool keys_are_shared_ = false;
  List<Call> calls_;
  List<ListWatcher> watchers_;
  bool may_hold_ = true;
  bool draining_ = false;
  bool abandoned_ = false;
};

}  // namespace callgate::gate
