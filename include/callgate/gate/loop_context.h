#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/approval/pause.h"
#include "callgate/audit/recorder.h"
#include "callgate/base/budget.h"
#include "callgate/json/reader.h"
#include "callgate/store/client.h"

namespace callgate::gate {

/// What the gates of all servers and loops have in common.
struct ProcessContext {
  Budget& budget;
  store::Store& store;
  audit::Log& audit;
  /// Is told of each new request for approval, on any thread.
  std::function<void(const store::Approval&)> announce;
  /// Those in force at the start.
  std::vector<store::Pause> pauses;
  /// Is told when a loop finds that they have changed, on its thread.
  std::function<void(std::vector<store::Pause>)> on_pauses;
  /// Exchanges under way that no client waits for.
  std::atomic<std::size_t> unattended{0};
};

class Call;

struct HeldCall : Linked<HeldCall> {
  Call* call;
};

/// What the gates on one loop share, so that a turn has one batch for the store and one write to the log.
/// It also watches the store for pauses, and for decisions on held calls.
class LoopContext {
 public:
  LoopContext(net::Loop& own_loop, ProcessContext& shared);

  /// The one that covers this call, or null.
  [[nodiscard]] const approval::Pause* pause_for(std::string_view server, std::string_view caller) const;
  /// Until the seat is left.
  void watch(HeldCall& held);

  net::Loop& loop;
  ProcessContext& process;
  audit::Recorder recorder;
  store::Client store;
  json::Reader reader;
  /// The record being written, whose memory is kept from call to call.
  json::Members draft;

 private:
  /// How often the store is asked about pauses, and while calls are held about their requests too.
  static constexpr Duration kIdleLook{400};
  static constexpr Duration kHoldingLook{70};

  void look();
  void on_look(const std::vector<std::string>& asked, const store::Outcome& outcome);

  std::vector<approval::Pause> pauses_;
  List<HeldCall> held_;
  net::Timer look_;
};

}  // namespace callgate::gate
