#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/identity/grant.h"
#include "callgate/insight/learn.h"
#include "callgate/insight/replay.h"
#include "commands.h"
#include "options.h"
#include "output.h"
#include "state.h"

/// The commands that hold a policy against the audit log.
namespace callgate::cli {
namespace {

using insight::Replay;

insight::Selection read_selection(const Arguments& arguments) {
  return {config::audit_folder(arguments), read_since(arguments), read_until(arguments),
          arguments.text("server"), arguments.text("caller")};
}

std::vector<FlagGroup> history_flags(std::vector<Flag> own) {
  own.insert(own.end(), {kSinceFlag, kUntilFlag});
  return stored_state_flags(std::move(own));
}

std::uint64_t calls_in(const auto& groups) {
  std::uint64_t calls = 0;
  for (const auto& [key, group] : groups) calls += group.calls;
  return calls;
}

/// The commonest few.
std::string subjects_of(const Replay::Group& group) {
  constexpr std::size_t kShown = 5;
  std::vector<std::pair<std::string, std::uint64_t>> subjects(group.subjects.begin(), group.subjects.end());
  std::ranges::sort(subjects, [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  std::vector<std::string> words;
  for (const auto& [name, calls] : std::span(subjects).first(std::min(kShown, subjects.size())))
    words.push_back(fmt::format("{} ({})", text::excerpt(name, 80), calls));
  return text::join(words, ", ") + (subjects.size() > kShown ? ", …" : "");
}

void print_replay(const Replay& replay) {
  fmt::print("{} to {}: {} unchanged, {} changed, {} not judged.\n", count_of(replay.calls, "call"),
             text::printable(replay.server), replay.unchanged, calls_in(replay.changes),
             calls_in(replay.unjudged));
  std::vector<Row> rows{{"RULE", "CALLS", "WAS", "WOULD BE", "FIRST", "OF"}};
  for (const auto& [change, group] : replay.changes)
    rows.push_back({change.rule.empty() ? "-" : change.rule, std::to_string(group.calls), change.was,
                    change.code.empty() ? change.would_be : change.code, group.example, subjects_of(group)});
  if (rows.size() > 1) {
    fmt::print("\n");
    print_table(std::move(rows));
  }
  if (replay.unjudged.empty()) return;
  rows = {{"NOT RECORDED", "CALLS", "FIRST", "OF"}};
  for (const auto& [path, group] : replay.unjudged)
    rows.push_back({path, std::to_string(group.calls), group.example, subjects_of(group)});
  fmt::print("\n");
  print_table(std::move(rows));
  fmt::print("Those calls count toward no limit here.{}\n",
             replay.unjudged.begin()->first.starts_with("args")
                 ? " To record arguments, give the proxy --audit-arguments."
                 : "");
}

int run_replay(const Arguments& arguments) {
  const auto policy = load_policy(arguments);
  const Replay replay = insight::replay(*policy, read_selection(arguments), [&arguments] {
    const auto store = open_store(arguments, StoreUse::inspect);
    return store ? identity::Registry(*store).policies() : std::invoke_result_t<insight::LoadGrantPolicies>();
  });
  if (arguments.toggle("json")) {
    print_json(replay.to_json());
  } else {
    print_replay(replay);
  }
  return arguments.toggle("strict") && replay.unchanged != replay.calls ? kFailure : kSuccess;
}

std::string tightened(const Arguments& arguments) {
  const std::string path = arguments.text("config");
  config::Files files;
  const policy::Loading loading{[&files](const std::string& included) { return files.read(included); }};
  const std::string bytes = files.read(path);
  const auto [policy, diagnostics] = policy::load(path, bytes, loading);
  config::show_or_throw(diagnostics, "the policy");
  document::Report report(path);
  return insight::learn(read_selection(arguments), {document::decode(bytes, report).value_or(""), policy},
                        loading);
}

int run_learn(const Arguments& arguments) {
  const std::string policy =
      arguments.typed("config") ? tightened(arguments) : insight::learn(read_selection(arguments));
  if (arguments.toggle("json")) print_json({{"text", policy}});
  if (!arguments.typed("output")) {
    if (!arguments.toggle("json")) fmt::print("{}", policy);
    return kSuccess;
  }
  const std::string path = arguments.text("output");
  if (std::filesystem::exists(path))
    throw std::runtime_error(path + " exists, and may have rules that cannot be learnt; choose another file");
  write_text(path, policy);
  return kSuccess;
}

}  // namespace

Command learn_command() {
  return {
      "learn", "Drafts the narrowest sensible policy that admits the recorded calls",
      history_flags(
          {{"config", "FILE", "A policy to tighten, whose rules all stay", Flag::Kind::single, "-c,--policy"},
           {"output", "FILE", "A new file to write it to [standard output]", Flag::Kind::single, "-o"},
           {"json", "", "Print its text within JSON", Flag::Kind::toggle}}),
      run_learn};
}

Command replay_command() {
  return {"replay", "Shows the recorded calls that a policy would treat otherwise",
          history_flags({kPolicyFlag,
                         {"json", "", "Print the result as JSON", Flag::Kind::toggle},
                         {"strict", "", "Fail unless every call is unchanged", Flag::Kind::toggle}}),
          run_replay};
}

}  // namespace callgate::cli
