#pragma once

#include "callgate/gate/cross_thread.h"

namespace callgate::upstream {

/// One loop's way to an upstream that lives on `home`, which may be the same loop.
class CrossThreadUpstream final : public gate::Upstream {
 public:
  CrossThreadUpstream(net::Loop& here, net::Loop& home, gate::Upstream& upstream)
      : here_(here), home_(home), upstream_(upstream) {}

  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override {
    if (&here_ == &home_) return upstream_.send(std::move(judged), sink);
    return gate::cross_thread(
        here_, home_, sink,
        [&upstream = upstream_, judged = std::make_shared<gate::Judged>(std::move(judged))](
            gate::UpstreamSink& far) { return upstream.send(std::move(*judged), far); });
  }
  [[nodiscard]] bool takes_equal_ids() const override { return upstream_.takes_equal_ids(); }

 private:
  net::Loop& here_;
  net::Loop& home_;
  gate::Upstream& upstream_;
};

}  // namespace callgate::upstream
