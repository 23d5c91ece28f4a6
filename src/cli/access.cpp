#include "callgate/admin/access.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <set>

#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"
#include "commands.h"
#include "state.h"

namespace callgate::cli {
namespace {

using TermsList = std::vector<policy::Terms>;

/// There may be millions of rows, most of which end alike. So each ending is written out once.
void print_rows(const std::vector<admin::Access>& all,
                const std::function<std::string(const admin::Access&)>& start_of,
                const std::function<std::string(const policy::Terms&)>& end_of, std::string_view separator) {
  std::map<const TermsList*, std::vector<std::string>> endings;
  std::string_view before;
  std::string rows;
  for (const admin::Access& access : all) {
    auto& ends = endings[access.tools.get()];
    if (ends.empty()) ends = json::array_of(*access.tools, end_of);
    const std::string start = start_of(access);
    rows.clear();
    for (const std::string& end : ends)
      rows.append(std::exchange(before, separator)).append(start).append(end);
    if (std::fwrite(rows.data(), 1, rows.size(), stdout) != rows.size()) os::fail("cannot write the output");
  }
}

void print_access_json(const std::vector<admin::Access>& all) {
  fmt::print("[");
  print_rows(
      all,
      [](const admin::Access& access) {
        return fmt::format(R"({{"caller":{},"server":{},)", json::quote(access.caller),
                           json::quote(access.server));
      },
      [](const policy::Terms& terms) { return fmt::format("{}}}", admin::terms_members(terms).written()); },
      ",\n");
  fmt::print("]\n");
}

void print_access_table(const std::vector<admin::Access>& all) {
  std::size_t callers = std::strlen("CALLER");
  std::size_t servers = callers;
  std::size_t tools = callers;
  std::set<const TermsList*> seen;
  for (const admin::Access& access : all) {
    callers = std::max(callers, access.caller.size());
    servers = std::max(servers, access.server.size());
    if (!seen.insert(access.tools.get()).second) continue;
    for (const policy::Terms& terms : *access.tools)
      tools = std::max(tools, text::printable(terms.tool).size());
  }
  fmt::print("{:<{}}  {:<{}}  {:<{}}  TERMS\n", "CALLER", callers, "SERVER", servers, "TOOL", tools);
  const auto end_of = [tools](const policy::Terms& terms) {
    return fmt::format("{:<{}}  {}{}{}\n", text::printable(terms.tool), tools,
                       policy::Terms::kKinds.at(static_cast<std::size_t>(terms.kind)),
                       terms.details.empty() ? "" : ": ", text::printable(text::join(terms.details, "; ")));
  };
  print_rows(
      all,
      [=](const admin::Access& access) {
        return fmt::format("{:<{}}  {:<{}}  ", text::printable(access.caller), callers, access.server,
                           servers);
      },
      end_of, "");
}

int run_access(const Arguments& arguments) {
  // As with any filter, `| head` ends it quietly.
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  const auto config = load_server_config(arguments);
  if (arguments.has("server") && !policy::is_pattern(arguments.text("server")))
    check_server_name(arguments, arguments.text("server"));
  const auto store = open_store(arguments, StoreUse::inspect);
  if (!store && config->auth.grants) warn_of_no_state();
  const auto all = admin::list_access(
      *config, store.get(), {arguments.text("caller"), arguments.text("server"), arguments.text("tool")});
  if (arguments.toggle("json")) {
    print_access_json(all);
  } else if (all.empty()) {
    fmt::print("No such caller may call any such tool.\n");
  } else {
    print_access_table(all);
  }
  return kSuccess;
}

}  // namespace

Command access_command() {
  const FlagGroup options{"Options",
                          {{"tool", "PATTERN", "Only these tools; * is a wildcard"},
                           {"caller", "NAME", "Only this caller; * is a wildcard"},
                           {"server", "NAME", "Only this server; * is a wildcard"},
                           {"json", "", "Print the rows as JSON", Flag::Kind::toggle}}};
  return {"access",
          "Shows who may call which tools, and on what terms",
          {options, borrowed_state_flags()},
          run_access};
}

}  // namespace callgate::cli
