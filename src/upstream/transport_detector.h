#pragma once

#include "cross_thread.h"
#include "http.h"

namespace callgate::upstream {

/// A server at a URL. It speaks Streamable HTTP, unless it turns `initialize` away as only an old-style one
/// does.
class TransportDetector final : public gate::Upstream {
 public:
  TransportDetector(net::Loop& here, const Target& target, net::Loop& home, gate::Upstream& old_style)
      : http_(here, target), old_style_(here, home, old_style) {}

  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override;
  [[nodiscard]] bool reads_mirror() const override { return true; }

 private:
  HttpUpstream http_;
  CrossThreadUpstream old_style_;
};

}  // namespace callgate::upstream
