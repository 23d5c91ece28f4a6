#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgate/gate/gate.h"
#include "callgate/gate/own_exchange.h"
#include "callgate/gate/own_messages.h"

namespace callgate::gate {

/// Fetches a server's whole list of tools in the name of a call's client.
class ToolFetch {
 public:
  static constexpr int kMostPages = 1000;

  struct Result {
    /// Each is JSON text.
    std::vector<std::string> tools;
    std::optional<Failure> failure;
  };
  /// It is called later, and may destroy the fetch.
  using Done = std::function<void(const Result& result)>;

  /// `call` must outlive it. The gate's limits on one message bound all the pages together.
  ToolFetch(Gate& gate, const Request& call, std::string version, Done done);

 private:
  void ask(const std::optional<std::string>& cursor);
  void on_page(const OwnExchange::Answer& page);

  Gate& gate_;
  OwnMessages messages_;
  Done done_;
  net::Clock::time_point deadline_ = gate_.loop().now() + gate_.settings().timeout;
  Lease lease_{gate_.budget()};
  Result result_;
  std::size_t size_ = 0;
  int pages_ = 0;
  std::optional<OwnExchange> page_;
};

}  // namespace callgate::gate
