#include "callgate/insight/replay.h"

#include <nlohmann/json.hpp>

#include <optional>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "callgate/audit/recorder.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/marks.h"
#include "callgate/gate/trial.h"
#include "callgate/policy/sections.h"
#include "callgate/secrets/detector.h"

namespace callgate::insight {
namespace {

bool has_mask(json::Value value) {
  const json::Node* first = &value.node();
  return std::any_of(first, first->next(), [](const json::Node& node) {
    return text::contains(json::Value(&node).string(), secrets::kMask);
  });
}

bool lies_within(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '.' || path[outer.size()] == '[');
}

}  // namespace

bool is_recorded(const policy::Path& path, json::Value record) {
  using policy::Path;
  if (path.root == Path::Root::caller_claims) return !record["caller_id"].string().starts_with("jwt:");
  if (path.root != Path::Root::args) return true;
  const auto keys = json::strings_of(record["argument_keys"]);
  const auto is_first = [&path](const std::string& key) {
    return text::equal_ignoring_case(key, path.steps.front().key);
  };
  // The keys are enough to tell that an argument was left out.
  if (keys.empty() || (keys.size() < audit::Recorder::kMostKeys && !path.steps.empty() &&
                       std::none_of(keys.begin(), keys.end(), is_first)))
    return true;
  const auto only = json::strings_of(record["arguments_only"]);
  if (!record["arguments"].exists() ||
      (!only.empty() && std::none_of(only.begin(), only.end(), [&path](const std::string& outer) {
        return lies_within(path.text, outer);
      })))
    return false;
  bool is_whole = true;
  walk(path, record["arguments"],
       [&is_whole](const policy::Found& found) { return is_whole = !has_mask(found.value); });
  return is_whole;
}

identity::Caller caller_in(json::Value record) {
  using Kind = identity::Caller::Kind;
  const std::string name(record["caller"].string());
  return {record["caller_id"].given() ? std::string(record["caller_id"].string()) : name, name,
          json::strings_of(record["roles"]),
          name == identity::kAnonymous.name ? Kind::anonymous : Kind::grant};
}

namespace {

json::Tree with_group(json::Tree shown, const Replay::Group& group) {
  shown.update({{"calls", group.calls},
                {"of", group.subjects},
                {"first_id", group.example},
                {"first_time", format_instant(group.first)}});
  return shown;
}

void count_in(Replay::Group& group, const PastCall& call) {
  if (group.calls++ == 0) {
    group.example = call["id"];
    group.first = call.time;
  }
  std::string subject(call["tool"].empty() ? call["target"] : call["tool"]);
  if (subject.empty()) subject = call["method"];
  if (group.subjects.size() < Replay::Group::kMostSubjects || group.subjects.contains(subject))
    ++group.subjects[subject];
}

class Replayer {
 public:
  Replayer(const policy::Policy& policy, Replay& result)
      : policy_(policy), files_(policy::files_for(policy, {}, policy::Mode::shadow)), result_(result) {}

  void take(const PastCall& call) {
    // A call that waits has a record for each time that it is sent.
    if (call.outcome == "pending" && !asked_.emplace(call["approval_id"]).second) return;
    ++result_.calls;
    const identity::Caller caller = caller_in(call.record);
    gate::Trial trial(policy_, {.caller = &caller, .session = call["session"], .address = call["address"]},
                      {});
    auto refusal = judge_unless_call(call);
    if (refusal || call["method"] != "tools/call") {
      trial.settle_otherwise(std::move(refusal),
                             call["method"] == "resources/read" ? files_ : decltype(files_)());
    } else if (const policy::Path* missing = find_unrecorded(call, caller)) {
      count_in(result_.unjudged[missing->text], call);
      return;
    }
    // Those that it had then may have come from other servers.
    for (const std::string& mark : json::strings_of(call.record["marks"])) {
      store::Put put = gate::StoredMark::to_leave({{mark, Duration(1)}}, caller, "", "").back();
      put.replaces = false;
      counters_.run(put, call.time);
    }
    while (const auto operation = trial.decide({call["tool"], call.record["arguments"]}, call.time)) {
      // What would be refused would leave no mark.
      const bool is_refused =
          trial.shadow_refusal() && trial.shadow_refusal()->code != policy::Code::approval_pending;
      if (is_refused || trial.hear(counters_.run(*operation, call.time))) break;
    }
    compare(call, trial.shadow_refusal());
  }

 private:
  [[nodiscard]] std::optional<policy::Refusal> judge_unless_call(const PastCall& call) const {
    const auto method = call["method"];
    if (auto refusal = policy::judge_method(files_, method)) return refusal;
    if (call["section"] == "resources") return policy::judge_resource(files_, call["target"]);
    if (call["section"] == "prompts") return policy::judge_prompt(files_, call["target"]);
    return call["from"].empty() && mcp::look_up_method(method).method == mcp::Method::unknown
               ? policy::judge_unknown_method(files_, method)
               : std::nullopt;
  }

  const policy::Path* find_unrecorded(const PastCall& call, const identity::Caller& caller) {
    // Of every rule, since marks and counts decide which are reached.
    reads_.clear();
    for (const policy::File* file : files_) {
      if (!policy::is_listed(*file, call["tool"], gate::as_seen_by_policy(caller))) return nullptr;
      policy::add_paths_read(*file, call["tool"], reads_);
    }
    const auto missing = std::find_if(reads_.begin(), reads_.end(), [&](const policy::Path* path) {
      return path->root == policy::Path::Root::caller_marks ? !leaves_marks_ && !call.record["marks"].exists()
                                                            : !is_recorded(*path, call.record);
    });
    return missing == reads_.end() ? nullptr : *missing;
  }

  void compare(const PastCall& call, const std::optional<policy::Refusal>& refusal) {
    const std::string_view would_be = refusal ? refusal->outcome() : "allowed";
    if (would_be == call.outcome) {
      ++result_.unchanged;
      return;
    }
    count_in(result_.changes[{refusal ? refusal->rule : std::string(call["rule"]), std::string(call.outcome),
                              std::string(would_be), refusal ? std::string(to_string(refusal->code)) : ""}],
             call);
  }

  const policy::Policy& policy_;
  std::vector<const policy::File*> files_;
  /// If it leaves none, all that it reads come from other servers.
  bool leaves_marks_ =
      std::any_of(files_.begin(), files_.end(), [](const policy::File* file) { return file->leaves_marks; });
  Replay& result_;
  store::MemoryStore counters_;
  std::unordered_set<std::string> asked_;
  std::vector<const policy::Path*> reads_;
};

}  // namespace

json::Tree Replay::to_json() const {
  const auto change_json = [](const auto& entry) {
    const auto& [change, group] = entry;
    json::Tree shown{{"rule", change.rule}, {"was", change.was}, {"would_be", change.would_be}};
    if (!change.code.empty()) shown["code"] = change.code;
    return with_group(shown, group);
  };
  const auto unjudged_json = [](const auto& entry) {
    return with_group({{"path", entry.first}}, entry.second);
  };
  return {{"server", server},
          {"calls", calls},
          {"unchanged", unchanged},
          {"changes", json::array_of(changes, change_json)},
          {"unjudged", json::array_of(unjudged, unjudged_json)}};
}

Replay replay(const policy::Policy& policy, const Selection& selection) {
  Replay result;
  Replayer replayer(policy, result);
  result.server = read_history(selection, [&replayer](const PastCall& call) { replayer.take(call); }, {});
  return result;
}

}  // namespace callgate::insight
