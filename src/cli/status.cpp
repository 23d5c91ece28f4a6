#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "callgate/approval/pause.h"
#include "callgate/base/unicode.h"
#include "callgate/json/tree.h"
#include "commands.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

Row as_row(const LiveCounter& counter) {
  const gate::CounterKey& key = counter.key;
  std::string owner = key.owner.empty() ? "all" : counter.record.caller;
  if (!key.owner.empty() && !key.owner.starts_with("caller")) owner += ", " + key.owner;
  return {key.server,
          key.tool,
          counter.name() + (key.file.empty() ? "" : fmt::format(" ({})", key.file)),
          owner,
          counter.record.count.value.to_string(),
          counter.is_bounded() ? counter.record.most.to_string() : "-",
          key.window,
          fmt::format("{} (in {})", TimeZone().format(counter.record.count.ends),
                      format_duration(counter.resets_in))};
}

int status(const Arguments& arguments) {
  const auto store = open_store(arguments, StoreUse::inspect);
  if (!store) warn_of_no_state();
  const auto counters = list_counters(store.get(), arguments);
  const auto marks = list_marks(store.get(), arguments);
  const auto memories = list_memories(store.get(), arguments);
  const auto standing = list_standing(store.get(), arguments);
  const auto seen = store ? store->run_or_throw(store::PollRequest{.all = true}) : store::Outcome();
  const std::vector<approval::Pause> pauses(seen.pauses.begin(), seen.pauses.end());
  const std::size_t pending = approval::pending_among(seen.approvals).size();
  if (arguments.toggle("json")) {
    print_json({{"pauses", json::array_of(pauses, &approval::Pause::to_json)},
                {"pending_approvals", pending},
                {"counters", json::array_of(counters, &LiveCounter::to_json)},
                {"marks", json::array_of(marks, &gate::StoredMark::to_json)},
                {"provenance", json::array_of(memories, &gate::StoredMemory::to_json)},
                {"standing_approvals", json::array_of(standing, &approval::Standing::to_json)}});
    return kSuccess;
  }
  for (const approval::Pause& pause : pauses) {
    print_line(fmt::format("PAUSED: {}, by {} since {}{}", pause.key, pause.by, pause.since,
                           pause.note.empty() ? "" : ": " + pause.note));
  }
  if (pending > 0)
    fmt::print("Waiting for approval: {}. See `callgate approvals list`.\n", count_of(pending, "request"));
  for (const gate::StoredMark& mark : marks)
    print_line(fmt::format("Marked: {} is {}, by {} of {}, until {}", mark.caller, mark.mark, mark.by,
                           mark.server, TimeZone().format(mark.expires)));
  for (const gate::StoredMemory& memory : memories)
    fmt::print("Remembered for {}: {}{}, and {}.\n", text::printable(memory.caller),
               count_of(memory.results.size(), "result"),
               memory.results.size() >= provenance::Memory::kMostResults ? " (the most that are kept)" : "",
               count_of(memory.destinations.size(), "familiar destination"));
  if (!standing.empty())
    fmt::print("Standing: {}. See `callgate approvals standing`.\n", count_of(standing.size(), "approval"));

  std::vector<Row> rows{{"SERVER", "TOOL", "COUNTER", "FOR", "USED", "MAX", "WINDOW", "RESETS"}};
  for (const LiveCounter& counter : counters) rows.push_back(as_row(counter));
  print_list(std::move(rows), "No counter is open.");
  return kSuccess;
}

}  // namespace

Command status_command() {
  return {"status", "Shows pauses, marks, and the open counters with when they reset",
          stored_state_flags({{"json", "", "Print them as JSON", Flag::Kind::toggle}}), status};
}

}  // namespace callgate::cli
