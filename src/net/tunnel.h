#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "callgate/base/text.h"
#include "callgate/net/forward_proxy.h"

namespace callgate::net {

/// Asks a proxy to CONNECT. The stream must then be handed to another handler, or closed.
class TunnelRequest final : Stream::Handler {
 public:
  /// It gets an empty string, or what went wrong.
  using Done = std::function<void(std::string_view error)>;

  TunnelRequest(Stream& stream, const ForwardProxy& proxy, std::string_view authority, Done done)
      : proxy_(proxy), done_(std::move(done)) {
    stream.start(*this);
    stream.write(proxy.connect_request(authority));
  }

 private:
  /// A 2xx has no body, whatever its fields say (RFC 9110, section 9.3.6), so only the status is read.
  void on_data(std::string_view bytes) override {
    received_ += bytes;
    const auto status = text::parse_unsigned(
        std::string_view(received_).substr(std::min(received_.size(), kVersion.size() + 2), 3));
    if (!received_.starts_with(kVersion.substr(0, received_.size())) ||
        received_.size() > HttpParser::kMaxHead) {
      end(proxy_.name() + " does not speak HTTP; check its port and scheme");
    } else if (text::contains(received_, "\r\n\r\n") || text::contains(received_, "\n\n")) {
      end(status.value_or(0) / 100 == 2 ? "" : proxy_.describe_refusal(static_cast<int>(status.value_or(0))));
    }
  }

  void on_closed(std::string_view /*error*/) override { end(proxy_.name() + " closed the connection"); }

  void end(const std::string& error) {
    if (done_) std::exchange(done_, nullptr)(error);
  }

  static constexpr std::string_view kVersion = "HTTP/1.";
  const ForwardProxy& proxy_;
  Done done_;
  std::string received_;
};

}  // namespace callgate::net
