#pragma once

#include "callgate/gate/upstream.h"
#include "callgate/net/loop.h"

namespace callgate::upstream {

/// One loop's way to an upstream that lives on `home`, which may be the same loop.
class CrossThreadUpstream final : public gate::Upstream {
 public:
  CrossThreadUpstream(net::Loop& here, net::Loop& home, gate::Upstream& upstream)
      : here_(here), home_(home), upstream_(upstream) {}

  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override;
  [[nodiscard]] bool takes_equal_ids() const override { return upstream_.takes_equal_ids(); }

 private:
  net::Loop& here_;
  net::Loop& home_;
  gate::Upstream& upstream_;
};

}  // namespace callgate::upstream
