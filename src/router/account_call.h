#pragma once

#include <chrono>

#include "own_call.h"
#include "stage.h"

namespace callgate::router {

class Link;

inline constexpr std::string_view kConnectTool = "callgate_connect";

/// Sends a request to a server at which each caller has an account. Until the caller has connected one, lists
/// have only a tool that connects, and calls get the link in a form that the client can take.
[[nodiscard]] net::FlowPtr send_with_account(Link& link, Call call, Receiver& receiver);

/// Tells a client that has been given a link when its account is connected.
class AccountWatch {
 public:
  static constexpr std::chrono::seconds kLookInterval{1};
  static constexpr std::chrono::minutes kLongest{15};

  explicit AccountWatch(Link& link);

  /// `elicitation` is the id under which the client has the link, or empty.
  void begin(std::string elicitation);

 private:
  void look();
  void announce();

  Link& link_;
  OwnCall probe_;
  net::Timer timer_;
  net::Clock::time_point ends_;
  std::string elicitation_;
};

}  // namespace callgate::router
