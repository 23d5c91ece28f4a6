#pragma once

#include "callgate/net/child_supervisor.h"
#include "callgate/upstream/server.h"
#include "channel.h"
#include "http.h"

namespace callgate::upstream {

/// What the result refers to must outlive it and its channels.
/// `children` gets each child, and keeps at least those that are not gone.
OpenChannel child_channels(net::ChildSupervisor& supervisor, const Settings& settings, Budget& budget,
                           std::vector<std::shared_ptr<net::Child>>& children);
OpenChannel old_sse_channels(net::Loop& loop, HttpUpstream& http, const Settings& settings, Budget& budget);

}  // namespace callgate::upstream
