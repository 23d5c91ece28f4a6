#pragma once

#include <chrono>
#include <cstddef>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/base/headers.h"
#include "callgate/base/url.h"
#include "callgate/json/owned.h"
#include "callgate/net/egress.h"

namespace callgate::oauth {

struct Answer {
  int status = 0;
  Headers headers;
  /// Missing unless the body is JSON.
  json::Owned body;

  [[nodiscard]] json::Value operator[](std::string_view key) const { return body.value()[key]; }
};

/// Small requests that block, for a command or a blocking job. It follows no redirect, and throws
/// std::runtime_error if there is no answer.
class Web {
 public:
  static constexpr std::size_t kLargestAnswer = kMiB;
  static constexpr std::chrono::seconds kTimeout{10};

  explicit Web(net::Egress egress, std::stop_token stop = {}, Duration timeout = kTimeout)
      : egress_(std::move(egress)), stop_(std::move(stop)), timeout_(timeout) {}

  Answer get(const Url& url, const Headers& headers = {{"Accept", "application/json"}}) {
    return send("GET", url, headers, {});
  }
  Answer post(const Url& url, const Headers& headers, std::string_view body) {
    return send("POST", url, headers, body);
  }

 private:
  Answer send(std::string_view method, const Url& url, const Headers& headers, std::string_view body);

  net::Egress egress_;
  std::stop_token stop_;
  Duration timeout_;
  /// They are kept by origin, as loading the authorities is slow.
  std::map<std::string, net::Destination> destinations_;
  net::Loop loop_;
};

}  // namespace callgate::oauth
