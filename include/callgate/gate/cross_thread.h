#pragma once

#include <functional>

#include "callgate/gate/upstream.h"
#include "callgate/net/loop.h"

namespace callgate::gate {

using StartExchange = std::function<net::FlowPtr(UpstreamSink& sink)>;

/// Calls `start` on the far loop, and brings its reply to `sink` on the near one. If the exchange can end in
/// a failure, `sink` must be an UpstreamSink.
[[nodiscard]] net::FlowPtr cross_thread(net::Loop& near, net::Loop& far, ReplySink& sink,
                                        StartExchange start);

}  // namespace callgate::gate
