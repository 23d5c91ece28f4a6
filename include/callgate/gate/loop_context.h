#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>

#include "callgate/audit/recorder.h"
#include "callgate/base/budget.h"
#include "callgate/gate/store_poller.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/id.h"
#include "callgate/os/fair_pool.h"

namespace callgate::tracing {
class Exporter;
}

namespace callgate::gate {

/// What the gates of all servers and loops have in common.
struct ProcessContext {
  Budget& budget;
  store::Store& store;
  audit::Log& audit;
  /// It is told of each new request for approval, on any thread.
  std::function<void(const store::Approval&)> announce;
  /// The pauses that are in force at the start.
  std::vector<store::Pause> pauses;
  /// It is told when a loop finds that they have changed, on that loop's thread.
  StorePoller::OnPauses on_pauses;
  /// It does the work that would keep a loop from its other calls. It must be stopped before any gate is
  /// destroyed.
  os::FairPool pool{1};
  /// Null while tracing is off.
  tracing::Exporter* spans = nullptr;
  /// It counts the cancellations that may be of calls that await approval.
  std::atomic<std::size_t> cancellations{0};
  /// Exchanges under way that no client waits for.
  std::atomic<std::size_t> unattended{0};
};

/// What the gates on one loop share, so that a turn has one batch for the store and one write to the log.
struct LoopContext {
  LoopContext(net::Loop& own_loop, ProcessContext& shared) : loop(own_loop), process(shared) {}

  /// An id for a request of callgate's own, which no client would choose.
  [[nodiscard]] mcp::Id new_request_id() {
    return mcp::Id::from_text(json::quote("callgate-" + recorder.new_id()));
  }

  net::Loop& loop;
  ProcessContext& process;
  audit::Recorder recorder{loop, process.audit};
  store::Client store{loop, process.store};
  StorePoller poller{loop, store, process.pauses, process.on_pauses, process.cancellations};
  json::Reader reader;
  /// The record being written, whose memory is kept from call to call.
  json::Members draft;
};

}  // namespace callgate::gate
