#pragma once

#include "callgate/gate/upstream.h"
#include "callgate/net/http_client.h"
#include "callgate/upstream/target.h"

namespace callgate::upstream {

/// Streamable HTTP toward a server.
class HttpUpstream final : public gate::Upstream {
 public:
  static constexpr int kMaxRedirects = 5;

  HttpUpstream(net::Loop& loop, Target target);

  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override;
  /// It serves the old transport, which uses other paths of the target's origin. Its sessions have no ids, so
  /// `channel` tells whose cookies are meant.
  [[nodiscard]] net::FlowPtr send_to(const Url& url, gate::Judged&& judged, gate::UpstreamSink& sink,
                                     std::string channel = {});

 private:
  class Exchange;

  net::Loop& loop_;
  Target target_;
  /// The header lines that every request has.
  Buffer own_fields_;
  net::HttpClient client_;
};

}  // namespace callgate::upstream
