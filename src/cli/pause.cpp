#include "callgate/approval/pause.h"

#include <fmt/core.h>

#include "callgate/base/unicode.h"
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
  return kSuccess;
}

std::vector<FlagGroup> flags() {
  return stored_state_flags({{"all", "", "Every server and caller of the store", Flag::Kind::toggle},
                             {"note", "TEXT", "Recorded, and told to agents"}});
}

}  // namespace

Command pause_command() {
  return {"pause", "The emergency stop: refuses calls until `resume`", flags(),
          [](const Arguments& arguments) { return change(arguments, true); }};
}

Command resume_command() {
  return {"resume", "Lifts one pause", flags(),
          [](const Arguments& arguments) { return change(arguments, false); }};
}

}  // namespace callgate::cli
