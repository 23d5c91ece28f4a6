#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "callgate/identity/grant.h"
#include "callgate/identity/verdict.h"
#include "callgate/store/client.h"

namespace callgate::identity {

/// One loop's knowledge of the grants in use. It keeps asking the store whether they still stand.
class GrantWatch {
 public:
  static constexpr Duration kPollInterval{300};
  /// What the store has not confirmed for this long is not relied on.
  static constexpr Duration kTrustedFor{900};
  static constexpr std::chrono::minutes kUseInterval{1};
  static constexpr std::chrono::minutes kForgottenAfter{10};

  /// `on_ended` gets the id of each caller whose grant has ended or has other rights, or whose old token has
  /// ended.
  GrantWatch(net::Loop& loop, store::Client& store, std::function<void(const std::string& caller)> on_ended);

  /// Null if the store must be asked.
  [[nodiscard]] CallerPtr recognise(std::string_view token);
  void look_up(const std::string& token, const OnVerdict& done);
  [[nodiscard]] bool knows(const Caller& caller) const;

 private:
  struct Known {
    Grant grant;
    std::string stored;
    CallerPtr caller;
    net::Clock::time_point confirmed;
    net::Clock::time_point used;
    net::Clock::time_point next_note_of_use;
    /// Its old token may have opened something.
    bool is_overlapping = false;
  };

  void on_found(const std::string& token, const store::Item& item, net::Clock::time_point asked,
                const OnVerdict& done);
  CallerPtr use(Known& known);
  void poll();
  /// `stored` is what the store had in the slot at some time after `asked`.
  void learn(const std::string& slot, std::string_view stored, net::Clock::time_point asked);

  net::Loop& loop_;
  store::Client& store_;
  std::function<void(const std::string&)> on_ended_;
  std::map<std::string, Known, std::less<>> known_;
  net::Timer poll_;
};

}  // namespace callgate::identity
