#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/insight/lint.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

void record_reset(const Arguments& arguments, std::string_view key, std::string_view what) {
  auto record =
      audit::record("admin").text("action", "reset").text(key, what).text("by", os::who_runs_this());
  record_act(
      arguments,
      record.text_if_any("server", arguments.text("server")).text_if_any("caller", arguments.text("caller")));
}

int reset_marks(const Arguments& arguments) {
  if (arguments.typed("counter"))
    throw UsageError("--marks and --counter are both given; clear one at a time");
  check_recordable(arguments);
  const auto store = open_store(arguments, StoreUse::inspect);
  std::vector<Row> rows;
  for (const gate::StoredMark& mark : list_marks(store.get(), arguments)) {
    store->run_or_throw(mark.to_clear());
    rows.push_back({"cleared", mark.caller, mark.mark});
  }
  // What a caller has read is of all its servers together.
  for (const gate::StoredMemory& memory :
       list_memories(arguments.has("server") ? nullptr : store.get(), arguments)) {
    memory.forget_results(*store);
    if (!memory.results.empty())
      rows.push_back({"cleared", memory.caller, count_of(memory.results.size(), "result")});
  }
  if (rows.empty()) {
    fmt::print("There is no such mark.{}\n",
               arguments.has("server") ? " --server means the one that left it." : "");
    return kSuccess;
  }
  record_reset(arguments, "target", "marks");
  print_table(std::move(rows));
  return kSuccess;
}

int reset_familiar(const Arguments& arguments) {
  if (arguments.typed("counter") || arguments.typed("marks") || arguments.typed("server"))
    throw UsageError("--familiar is for a caller on all its servers; give it alone, or with --caller");
  const auto store = open_store(arguments, StoreUse::inspect);
  std::size_t count = 0;
  for (const gate::StoredMemory& memory : list_memories(store.get(), arguments)) {
    memory.forget_destinations(*store);
    count += memory.destinations.size();
  }
  if (count > 0) record_reset(arguments, "target", "familiar");
  fmt::print("cleared {}\n", count_of(count, "familiar destination"));
  return kSuccess;
}

int reset(const Arguments& arguments) {
  if (arguments.toggle("familiar")) return reset_familiar(arguments);
  if (arguments.toggle("marks")) return reset_marks(arguments);
  const std::string name = arguments.required(
      "counter",
      "say what to clear; give --marks, --familiar, or --counter and a name from `callgate status`");
  check_recordable(arguments);
  const auto store = open_store(arguments, StoreUse::inspect);
  const auto counters = list_counters(store.get(), arguments);
  store::Reset reset;
  std::vector<Row> rows;
  std::vector<std::string_view> others;
  for (const LiveCounter& counter : counters) {
    others.emplace_back(counter.name());
    if (!counter.is_called(name)) continue;
    reset.keys.push_back(counter.record.key);
    rows.push_back({"cleared", counter.key.server, counter.key.tool, counter.name(), counter.record.caller,
                    "was " + counter.record.count.value.to_string()});
  }
  if (reset.keys.empty()) {
    throw std::runtime_error(fmt::format("no open counter matches {}; {}", text::quote(name),
                                         insight::nearest_or(name, others, "`callgate status` lists them")));
  }
  store->run_or_throw(std::move(reset));
  record_reset(arguments, "counter", name);
  print_table(std::move(rows));
  return kSuccess;
}

}  // namespace

Command reset_command() {
  return {"reset", "Clears a counter, or callers' marks or familiar destinations",
          stored_state_flags({{"counter", "NAME", "As `status` shows it, or TOOL.NAME for one tool's"},
                              {"marks", "", "Clear marks, and what was read, instead", Flag::Kind::toggle},
                              {"familiar", "", "Clear familiar destinations instead", Flag::Kind::toggle}}),
          reset};
}

}  // namespace callgate::cli
