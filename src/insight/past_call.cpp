// What a decision's record says of its call, and what it lacks.

#include <algorithm>

#include "callgate/audit/recorder.h"
#include "callgate/base/unicode.h"
#include "callgate/insight/history.h"
#include "callgate/secrets/detector.h"

namespace callgate::insight {
namespace {

bool lies_within(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '.' || path[outer.size()] == '[');
}

}  // namespace

bool is_recorded(const policy::Path& path, json::Value record) {
  using policy::Path;
  if (path.root == Path::Root::caller_claims) return !record["caller_id"].string().starts_with("jwt:");
  if (path.root != Path::Root::args) return true;
  if (!record["argument_keys"].exists()) return false;
  const auto keys = json::strings_of(record["argument_keys"]);
  const auto is_first = [&path](const std::string& key) {
    return path.steps.front().kind == Path::Step::Kind::any_depth ||
           text::equal_ignoring_case(key, path.steps.front().key);
  };
  // The keys are enough to tell that an argument was left out.
  if (keys.empty() || (keys.size() < audit::Recorder::kMostKeys && !path.steps.empty() &&
                       std::ranges::none_of(keys, is_first)))
    return true;
  const auto only = json::strings_of(record["arguments_only"]);
  if (!record["arguments"].exists() ||
      (!only.empty() && std::ranges::none_of(only, [&path](const std::string& outer) {
        return lies_within(path.text, outer);
      })))
    return false;
  bool is_whole = true;
  walk(path, record["arguments"],
       [&is_whole](const policy::Found& found) { return is_whole = !secrets::holds_mask(found.value); });
  return is_whole;
}

identity::Caller caller_in(json::Value record) {
  using Kind = identity::Caller::Kind;
  const std::string name(record["caller"].string());
  return {record["caller_id"].given() ? std::string(record["caller_id"].string()) : name, name,
          json::strings_of(record["roles"]),
          name == identity::kAnonymous.name ? Kind::anonymous : Kind::grant};
}

gate::Subject subject_of(const PastCall& call) {
  gate::Subject subject{.method = call["method"], .tool = call["tool"], .args = call.record["arguments"]};
  subject.kind = call["from"].empty() ? gate::Subject::kind_of(subject.method) : gate::Subject::Kind::other;
  if (call["section"] == "resources") subject.uris = {call["target"]};
  if (call["section"] == "prompts") subject.prompts = {call["target"]};
  // The log does not say which calls are later rounds, so an equal call after `input_required` is taken for
  // one.
  subject.has_rounds = true;
  subject.request_state = call.record["arguments_hash"];
  return subject;
}

const policy::Path* find_unrecorded(policy::Files files, const PastCall& call, const gate::Party& party) {
  const gate::Subject subject = subject_of(call);
  if (!subject.reaches_data() || subject.refusal_by(files, {.page_of = std::nullopt})) return nullptr;
  // Every rule counts, since marks and counts decide which are reached.
  std::vector<const policy::Path*> paths;
  for (const policy::File* file : files) {
    if (subject.kind == gate::Subject::Kind::fetch) {
      for (const policy::Condition& condition : (file->*subject.section()).conditions) {
        for (const policy::Path& path : condition.paths) paths.push_back(&path);
      }
    } else if (policy::is_listed(*file, call["tool"], party.as_seen_by_policy())) {
      policy::add_paths_read(*file, call["tool"], paths);
    } else {
      return nullptr;
    }
  }
  // If the files leave no marks, all that they read come from other servers.
  const bool knows_marks =
      call.record["marks"].exists() || std::ranges::any_of(files, &policy::File::leaves_marks);
  const auto missing = std::ranges::find_if(paths, [&](const policy::Path* path) {
    return path->root == policy::Path::Root::caller_marks ? !knows_marks : !is_recorded(*path, call.record);
  });
  return missing == paths.end() ? nullptr : *missing;
}

}  // namespace callgate::insight
