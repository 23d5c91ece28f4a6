#include "callgate/identity/connections.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "callgate/os/process.h"
#include "commands.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

int run_connections(const Arguments& arguments) {
  const bool disconnects = arguments.choice("ACTION", {"list", "disconnect"}) == "disconnect";
  if (disconnects && !arguments.typed("caller") && !arguments.typed("server"))
    throw UsageError("say whose accounts; give --caller NAME, --server NAME or both");
  const auto store = open_store(arguments, StoreUse::inspect);
  if (!store) warn_of_no_state();
  const auto found =
      store ? identity::Connections(*store).list(arguments.text("server"), arguments.text("caller"))
            : std::vector<identity::Connection>();
  if (disconnects && found.empty())
    throw std::runtime_error("there is no such connection; `callgate connections` shows them");
  std::vector<Row> rows{{"CALLER", "SERVER", disconnects ? "HAD CONNECTED" : "CONNECTED"}};
  for (const identity::Connection& each : found) {
    rows.push_back({each.caller, each.server, TimeZone().format(each.connected)});
    if (!disconnects) continue;
    identity::Connections(*store).remove(each.server, each.caller_id);
    record_act(arguments, each.audit_record("disconnect", os::who_runs_this()));
  }
  if (arguments.toggle("json")) {
    print_json(json::array_of(found, &identity::Connection::to_json));
  } else {
    print_list(std::move(rows), "No such account is connected.");
  }
  return kSuccess;
}

}  // namespace

Command connections_command() {
  return {"connections", "Lists and disconnects the accounts that callers have connected at servers",
          stored_state_flags({{"ACTION", "list|disconnect", "What to do [list]", Flag::Kind::positional},
                              {"json", "", "Print them as JSON", Flag::Kind::toggle}}),
          run_connections};
}

}  // namespace callgate::cli
