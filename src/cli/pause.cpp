#include "callgate/approval/pause.h"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "callgate/audit/files.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "options.h"
#include "state.h"

namespace callgate::cli {
namespace {

std::string chosen(const Arguments& arguments) {
  std::vector<std::string> keys;
  if (arguments.typed("all") && arguments.toggle("all")) keys.emplace_back("all");
  for (const std::string kind : {"server", "caller"}) {
    if (arguments.typed(kind) && (arguments.text(kind).empty() || arguments.text(kind) == "*"))
      arguments.refuse(kind, "one name, or else --all");
    if (arguments.typed(kind)) keys.push_back(kind + " " + arguments.text(kind));
  }
  if (keys.size() != 1 || keys.front().size() > kLongestNote)
    throw UsageError("give exactly one of --all, --server NAME and --caller NAME");
  return keys.front();
}

/// A pause holds for one exact name, and a server's is derived unless it was given.
void warn_if_unknown(const Arguments& arguments, const std::string& kind) {
  constexpr std::size_t kMostLines = 100'000;
  constexpr std::size_t kMostShown = 20;
  std::set<std::string> names;
  std::size_t lines = 0;
  const std::string folder = config::audit_folder(arguments);
  for (const auto parts = audit::list_parts(folder); const audit::Part& part : parts | std::views::reverse) {
    audit::LineReader reader(part.path_in(folder));
    for (auto line = reader.next(); line; line = reader.next()) {
      const std::string name = json::unquote(json::find_span(*line, {kind}));
      if (name == arguments.text(kind) || ++lines == kMostLines) return;
      if (!name.empty() && names.size() < kMostShown) names.insert(text::quote(name));
    }
  }
  fmt::print(stderr, "callgate: no {} named {} is in the audit log, so this may stop nothing{}{}\n", kind,
             text::quote(arguments.text(kind)), names.empty() ? "" : "; it has ", fmt::join(names, ", "));
}

int change(const Arguments& arguments, bool pauses) {
  const approval::Pause pause(chosen(arguments), os::who_runs_this(), wall_clock(), read_note(arguments));
  if (!pauses) check_recordable(arguments);
  if (pauses && arguments.typed("server")) check_server_name(arguments, arguments.text("server"));
  const auto store = open_store_in_use(arguments);
  auto others = store->run_or_throw(store::PollRequest()).pauses;
  const bool was_paused =
      std::erase_if(others, [&pause](const store::Pause& each) { return each.key == pause.key; }) > 0;
  store->run_or_throw(pauses ? pause.stored() : store::Pause{pause.key});
  record_act(arguments, pause.audit_record(pauses));
  const char* resumed = was_paused ? "resumed" : "was not paused";
  fmt::print("{}: {}\n", text::printable(pause.key), pauses ? "paused" : resumed);
  for (const store::Pause& other : others) fmt::print("{}: still paused\n", text::printable(other.key));
  if (pauses)
    fmt::print(stderr, "That holds for every callgate on {}. Names must match exactly.\n",
               text::printable(config::read_state(arguments).describe()));
  if (pauses && arguments.typed("caller")) warn_if_unknown(arguments, "caller");
  if (pauses && arguments.typed("server") && !arguments.has("server-config"))
    warn_if_unknown(arguments, "server");
  return kSuccess;
}

std::vector<FlagGroup> flags(const char* about_note) {
  const FlagGroup options{"Options",
                          {{"all", "", "Every server and caller of the store", Flag::Kind::toggle},
                           {"server", "NAME", "All calls to this server"},
                           {"caller", "NAME", "All calls of this caller"},
                           {"note", "TEXT", about_note}}};
  return {options, borrowed_state_flags()};
}

}  // namespace

Command pause_command() {
  return {"pause", "The emergency stop: refuses calls until `resume`", flags("Recorded, and told to agents"),
          [](const Arguments& arguments) { return change(arguments, true); }};
}

Command resume_command() {
  return {"resume", "Lifts one pause", flags("Recorded in the audit log"),
          [](const Arguments& arguments) { return change(arguments, false); }};
}

}  // namespace callgate::cli
