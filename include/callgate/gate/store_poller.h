#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgate/approval/pause.h"
#include "callgate/gate/party.h"
#include "callgate/store/client.h"

namespace callgate::gate {

/// Returns a refusal if one of the pauses covers this party's calls.
std::optional<policy::Refusal> refusal_by_pause(const std::vector<approval::Pause>& pauses,
                                                const Party& party);

/// Watches the store from one loop, for pauses and for decisions on the calls that await approval.
///
/// Where many wait, it asks only about those that are new or have just been decided, and a few others in
/// turn.
class StorePoller {
 public:
  using OnPauses = std::function<void(std::vector<store::Pause>)>;

  class Watcher : public Linked<Watcher> {
   public:
    [[nodiscard]] virtual const std::string& awaited_request() const = 0;
    /// `request` is null if it is gone, or if the store has not `answered` about it.
    virtual void on_poll(const store::Approval* request, bool answered) = 0;

   protected:
    ~Watcher() = default;
  };

  StorePoller(net::Loop& loop, store::Client& store, const std::vector<store::Pause>& pauses,
              OnPauses on_change, const std::atomic<std::size_t>& cancellations);

  [[nodiscard]] std::optional<policy::Refusal> check_pause(const Party& party) const {
    return refusal_by_pause(pauses_, party);
  }
  /// Tells the watcher until it unlinks itself.
  void watch(Watcher& watcher);

 private:
  static constexpr Duration kIdleInterval{400};
  static constexpr Duration kWatchingInterval{70};

  static constexpr std::size_t kAskedInTurn = 16;

  void poll();
  void on_decisions(const store::Outcome& outcome);
  void on_answer(const store::Outcome& outcome);

  store::Client& store_;
  std::vector<approval::Pause> pauses_;
  OnPauses on_change_;
  const std::atomic<std::size_t>& cancellations_;
  std::size_t cancellations_seen_ = 0;
  /// The latest decisions, with when each was made.
  std::map<std::string, Time> decisions_seen_;
  // Each watcher is in one of these.
  List<Watcher> urgent_;
  List<Watcher> asked_;
  List<Watcher> in_turn_;
  net::Timer timer_;
};

}  // namespace callgate::gate
