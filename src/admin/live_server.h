#pragma once

#include <memory>

#include "callgate/admin/forecast.h"
#include "inventory.h"
#include "request.h"

/// What only the running service knows of a server. These block, and are for routes that run `with_servers`.
namespace callgate::admin {

/// The latest scan, or a new one if that may be out of date. A new one also shows whether the server is up.
std::shared_ptr<const Inventory::Scan> scan_of(Request& request, const config::Server& server,
                                               bool fresh = false);

/// Gives the forecast the server's present definitions, the caller's credentials and the audit log's state.
/// It must not outlive the request.
Forecast informed(Forecast forecast, Request& request, const config::Server& server);

}  // namespace callgate::admin
