#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "callgate/gate/charge_attempt.h"
#include "callgate/gate/loop_context.h"
#include "callgate/gate/request_table.h"
#include "callgate/gate/session_table.h"
#include "callgate/gate/tool_catalog.h"
#include "callgate/gate/upstream.h"
#include "callgate/gate/waiting_sessions.h"
#include "callgate/identity/session_ids.h"
#include "callgate/metrics/server_metrics.h"

namespace callgate::gate {

struct Settings {
  /// The server's name in the log, session ids and counters.
  std::string name;
  /// The longest that a server may stay silent on a call.
  Duration timeout = std::chrono::minutes(5);
  /// The largest message that can be buffered to be inspected.
  std::size_t max_message = 64 * kMiB;
  Terms terms;
  /// How long a call waits for its approver.
  Duration approval_wait = std::chrono::seconds(45);
  /// There may be several callers, so each task's owner is kept.
  bool tells_callers_apart = false;
  std::size_t sessions_per_caller = 256;
  /// A session that is unused for this long no longer counts toward `sessions_per_caller`.
  Duration idle_timeout = std::chrono::minutes(30);
};

/// What one server's gates on all loops have in common.
struct Shared {
  /// Null if nobody could read it.
  std::shared_ptr<metrics::ServerMetrics> metrics;
  RequestTable requests;
  SessionTable sessions;
  WaitingSessions waiting;
  ToolCatalog catalog;
};

/// Is told when a new policy may have changed the list of tools.
class ListWatcher : public Linked<ListWatcher> {
 public:
  virtual void on_new_list() = 0;

 protected:
  ~ListWatcher() = default;
};

class Exchange;
class ToolFetch;

/// Judges every message between clients and one server, on one loop.
class Gate final : public Service {
 public:
  /// A gate only moves on through these. Each ends what it names, both under way and to come.
  enum class Stage : std::uint8_t {
    serving,
    ending_waits,    ///< calls that await approval are told to retry
    ending_streams,  ///< streams that would never end by themselves
    ending_all,      ///< every request is answered with an error
  };

  Gate(LoopContext& context, Shared& shared, Settings settings, std::shared_ptr<const policy::Policy> policy,
       Upstream& upstream);
  ~Gate() override;

  [[nodiscard]] net::FlowPtr submit(Request&& request, ClientSink& sink) override;
  void submit_unattended(Request request) override;

  /// Tells the watcher until it is destroyed.
  void watch_list(ListWatcher& watcher) { watchers_.push_back(watcher); }
  /// Judges later calls by `policy`, and tells listening clients if their list of tools may have changed.
  void adopt(const Settings& settings, std::shared_ptr<const policy::Policy> policy);
  /// Ends every exchange of these callers.
  void disconnect(const identity::CallerTest& is_meant);
  void wind_down(Stage stage);

  /// Whether nothing refers to it any more.
  [[nodiscard]] bool is_idle() const { return exchanges_.empty(); }
  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] LoopContext& context() const { return context_; }
  [[nodiscard]] net::Loop& loop() const { return context_.loop; }
  [[nodiscard]] Budget& budget() const { return context_.process.budget; }
  [[nodiscard]] Shared& shared() const { return shared_; }
  /// Unlike the settings, it may be read on any thread.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::shared_ptr<const policy::Policy>& policy() const { return policy_; }
  [[nodiscard]] Upstream& upstream() const { return upstream_; }

  /// The fetches under way, keyed by the session and caller whose list each gets.
  [[nodiscard]] std::map<std::string, ToolFetch*>& tool_fetches() { return tool_fetches_; }

  const identity::SessionIds& session_ids();
  /// False while the store has yet to say which key signs the ids of all processes.
  [[nodiscard]] bool knows_all_sessions() const { return keys_are_shared_; }

 private:
  template <typename Visit>
  void for_each_exchange(const Visit& visit);

  LoopContext& context_;
  Shared& shared_;
  const std::string name_;
  Settings settings_;
  std::shared_ptr<const policy::Policy> policy_;
  Upstream& upstream_;

  std::optional<identity::SessionIds> session_ids_;
  unsigned key_generation_ = 0;
  bool keys_are_shared_ = false;
  /// It includes those that have finished, but have yet to hear from the store.
  List<Exchange> exchanges_;
  List<ListWatcher> watchers_;
  std::map<std::string, ToolFetch*> tool_fetches_;
  Stage stage_ = Stage::serving;
};

}  // namespace callgate::gate
