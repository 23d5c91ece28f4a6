#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgate/approval/pause.h"
#include "callgate/gate/party.h"
#include "callgate/store/client.h"

namespace callgate::gate {

/// Watches the store from one loop, for pauses and for decisions on the calls that await approval.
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
              OnPauses on_change);

  /// The refusal of a pause that covers this party's calls, if there is one.
  [[nodiscard]] std::optional<policy::Refusal> check_pause(const Party& party) const;
  /// Tells the watcher until it unlinks itself.
  void watch(Watcher& watcher);

 private:
  static constexpr Duration kIdleInterval{400};
  static constexpr Duration kWatchingInterval{70};

  void poll();
  void on_answer(const std::vector<std::string>& asked, const store::Outcome& outcome);

  store::Client& store_;
  std::vector<approval::Pause> pauses_;
  OnPauses on_change_;
  List<Watcher> watchers_;
  net::Timer timer_;
};

}  // namespace callgate::gate
