#include "api.h"
#include "callers.h"
#include "callgate/admin/access.h"
#include "callgate/policy/pattern.h"
#include "live_server.h"

namespace callgate::admin {

json::Tree list_callers(Request& request) {
  return json::array_of(callers_matching(*request.view.config, &request.context.store, "*"),
                        &identity::Caller::name);
}

json::Tree show_access(Request& request) {
  constexpr std::size_t kMostRows = 10'000;
  constexpr std::size_t kMostForecasts = 200;
  const bool forecasts = request.flag("now");
  const std::size_t most = forecasts ? kMostForecasts : kMostRows;
  const std::size_t limit = request.number("limit", most, 1, most);
  const std::size_t offset = request.number("offset", 0, 0, UINT32_MAX);
  const config::Config& config = *request.view.config;
  store::Store& store = request.context.store;

  json::Tree rows = json::Tree::array();
  std::size_t total = 0;
  for (const Access& access :
       list_access(config, &store, {request.text("caller"), request.text("server"), request.text("tool")})) {
    const std::size_t first = std::exchange(total, total + access.tools->size());
    if (total <= offset || rows.size() == limit) continue;
    const config::Server& server = *request.find_server(access.server);
    std::optional<Forecast> forecast;
    if (forecasts)
      forecast.emplace(informed(Forecast::for_name(config, server, store, access.caller), request, server));
    for (const policy::Terms& terms : std::span(*access.tools).subspan(offset - std::min(offset, first))) {
      if (rows.size() == limit) break;
      auto row = json::Members()
                     .text("caller", access.caller)
                     .text("server", access.server)
                     .add(terms_members(terms));
      if (forecast)
        row.raw("now",
                json::dump(forecast->of_tool(terms.tool, policy::is_pattern(terms.tool)).summary_json()));
      rows.push_back(json::verbatim(row.object()));
    }
  }
  return {{"rows", rows}, {"total", total}, {"truncated", total > offset + rows.size()}};
}

}  // namespace callgate::admin
