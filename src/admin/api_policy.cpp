#include <fmt/format.h>

#include <algorithm>

#include "api.h"
#include "callgate/admin/access.h"
#include "callgate/diff/diff.h"
#include "callgate/identity/grant.h"
#include "callgate/insight/dry_run.h"
#include "callgate/insight/learn.h"
#include "callgate/insight/mismatches.h"
#include "callgate/insight/replay.h"
#include "callgate/policy/amend.h"
#include "live_server.h"
#include "policy_file.h"

namespace callgate::admin {
namespace {

std::string why_not_save(const Request& request, const PolicyFile& file) {
  if (!request.view.config->admin.value().edits_policy)
    return "saving is off; the operator can turn it on with admin.edit_policy or --admin-edit-policy";
  if (request.user.level < Level::admin) return "saving takes the role admin";
  return os::can_rewrite(file.path())
             ? ""
             : "callgate's user cannot write the file and its folder; the operator can let it";
}

json::Tree file_json(const Request& request, const PolicyFile& file) {
  const config::Server& server = request.server();
  std::vector<std::string> others;
  for (const config::Server& other : request.view.config->servers) {
    const auto is_this = [&file](const policy::File& each) {
      return os::absolute_path(each.path) == os::absolute_path(file.path());
    };
    if (&other != &server && std::ranges::any_of(other.policy->files, is_this))
      others.push_back(other.gate.name);
  }
  return {{"file", file.path()},
          {"text", file.text()},
          {"revision", file.revision()},
          {"in_force", file.policy_hash() == server.policy->hash},
          {"shared_with", others},
          {"includes", server.policy->other_paths},
          {"why_not_save", json::text_or_null(why_not_save(request, file))}};
}

std::string draft_in(const Request& request, const PolicyFile& file) {
  return request.has("text") ? request.text("text") : file.text();
}

insight::Selection past_calls(const Request& request) {
  return {.folder = request.view.config->audit.folder,
          .since = format_instant(request.moment("since", wall_clock() - std::chrono::days(1))),
          .until = "9999",
          .server = request.server().gate.name,
          .stop = request.stop};
}

config::PolicyPtr load_draft(const Request& request) {
  const PolicyFile file(*request.server().policy);
  policy::Loading loading = file.for_drafts();
  loading.config_folder = request.view.config->folder;
  return policy_or_problem(policy::load(file.path(), draft_in(request, file), loading));
}

}  // namespace

json::Tree diagnostics_json(const std::vector<document::Diagnostic>& diagnostics) {
  return json::array_of(diagnostics, &document::Diagnostic::to_json);
}

config::PolicyPtr policy_or_problem(const policy::Loaded& loaded) {
  if (loaded.policy) return loaded.policy;
  const auto first =
      std::ranges::find(loaded.diagnostics, document::Severity::mistake, &document::Diagnostic::severity);
  throw Problem(422,
                fmt::format("the policy has mistakes; the first is on line {} of {}: {}", first->place.line,
                            first->file, first->message),
                {}, loaded.diagnostics);
}

json::Tree show_policy(Request& request) {
  return file_json(request, PolicyFile(*request.server().policy));
}

json::Tree save_policy(Request& request) {
  const std::string draft = request.required("text");
  const std::lock_guard lock(request.context.saving);
  const PolicyFile before(*request.server().policy);
  if (const std::string objection = why_not_save(request, before); !objection.empty())
    throw Problem(403, objection);
  const std::string conflict =
      "the file has changed since it was read, so nothing was saved; read it again, and merge";
  if (before.revision() != request.required("revision")) throw Problem(409, conflict);
  policy_or_problem(before.load(draft));
  request.check_recordable();
  if (!before.replace_with(draft)) throw Problem(409, conflict);
  const PolicyFile after(*request.server().policy);
  auto record = audit::record("admin")
                    .text("action", "save_policy")
                    .text("target", before.path())
                    .text("by", request.user.name);
  request.record(record.text("server", request.server().gate.name)
                     .text("was", before.policy_hash())
                     .text("policy", after.policy_hash()));
  return file_json(request, after);
}

json::Tree validate_policy(Request& request) {
  auto [policy, diagnostics] = PolicyFile(*request.server().policy).load(request.required("text"));
  if (!policy) return diagnostics_json(diagnostics);
  std::ranges::copy(insight::lint(*policy, surroundings_of(*request.view.config, &request.context.store)),
                    std::back_inserter(diagnostics));
  // It runs at each keystroke, so it does not wait for the server.
  if (const auto scan = request.context.inventory.latest(request.server().gate.name); scan && scan->record)
    std::ranges::copy(insight::find_mismatches(*policy, scan->survey), std::back_inserter(diagnostics));
  return diagnostics_json(diagnostics);
}

json::Tree check_call(Request& request) {
  const json::Value fields = request.document.value();
  const bool is_live = request.flag("live");
  const auto policy = is_live && !request.has("text") ? request.server().policy : load_draft(request);
  std::string arguments(fields["arguments"].is(json::Type::string)
                            ? fields["arguments"].string()
                            : json::find_span(request.body, {"arguments"}));
  if (text::trim(arguments).empty()) arguments = "{}";
  json::Reader reader;
  insight::DryCall call{.tool = request.required("tool"),
                        .args = insight::read_arguments(arguments, reader),
                        .marks = request.texts("marks")};
  call.caller.roles = request.texts("roles");
  if (const std::string caller = request.text("caller"); !caller.empty()) call.call_as(caller);
  if (request.has("claims")) {
    if (!fields["claims"].is(json::Type::object)) request.refuse("claims", "an object");
    call.caller.claims =
        std::make_shared<json::Owned>(json::parse(json::find_span(request.body, {"claims"})));
  }
  const auto time =
      request.text("at").empty() ? wall_clock() : policy->files.front().zone.parse(request.text("at"));
  if (!time) request.refuse("at", "a time such as 2026-01-05T09:30:00Z");
  call.time = *time;
  if (!is_live) return insight::Verdict::on(*policy, call).to_json();
  const config::Server& server = request.server();
  return informed({*request.view.config, server, *policy, &request.context.store, call.caller}, request,
                  server)
      .of_call(call)
      .to_json();
}

json::Tree diff_policy(Request& request) {
  const PolicyFile file(*request.server().policy);
  // A file with mistakes is not in force, and a draft that mends it must still be reviewed.
  const auto saved = file.load(file.text()).policy;
  return diff::Diff::of(saved ? *saved : *request.server().policy,
                        *policy_or_problem(file.load(request.required("text"))))
      .to_json();
}

json::Tree learn_policy(Request& request) {
  const PolicyFile file(*request.server().policy);
  const std::string text = draft_in(request, file);
  return {{"text", insight::learn(past_calls(request), {text, policy_or_problem(file.load(text))},
                                  file.for_drafts())}};
}

json::Tree replay_policy(Request& request) {
  const insight::Selection selection = past_calls(request);
  try {
    const auto grant_policies = [&request] { return identity::Registry(request.context.store).policies(); };
    return insight::replay(*load_draft(request), selection, grant_policies).to_json();
  } catch (const insight::NoCalls&) {
    return insight::Replay{selection.server}.to_json();
  }
}

json::Tree draft_change(Request& request) {
  using policy::Amendment;
  const auto kind = request.choice("change", Amendment::kKinds);
  if (!kind) request.refuse("change", text::one_of(Amendment::kKinds));
  const Amendment amendment{request.required("tool"), static_cast<Amendment::Kind>(*kind),
                            request.text("limit", "60/hour"), request.has("limit") && !request.flag("keep")};
  const PolicyFile file(*request.server().policy);
  const std::string before = draft_in(request, file);
  const auto after =
      policy::amend({before, policy_or_problem(file.load(before))}, amendment, file.for_drafts());
  return {{"text", after.text},
          {"treatment", treatment_json(policy::Treatment::of(*after.policy, amendment.tool))}};
}

}  // namespace callgate::admin
