#include <algorithm>
#include <cstddef>
#include <utility>

#include "call.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"
#include "redactor.h"

namespace callgate::gate {
namespace {

/// The strings under `key` in any letter case, as a server might read them. What is no string is an empty
/// one.
std::vector<std::string_view> strings_under(json::Value object, std::string_view key) {
  std::vector<std::string_view> found;
  for (const json::Member member : object.members()) {
    if (!text::equal_ignoring_case(member.key, key)) continue;
    if (!member.value.is(json::Type::array)) found.push_back(member.value.string());
    for (const json::Value element : member.value.elements()) found.push_back(element.string());
  }
  return found;
}

bool restricts_results(const policy::File* file) {
  return file->resources.restricts() || !file->methods.deny.empty();
}

struct Targets {
  std::vector<std::string_view> uris;
  std::vector<std::string_view> prompts;

  explicit Targets(const mcp::Message& message) {
    const json::Value params = message.params;
    if (message.method == "resources/read" || message.method == "resources/subscribe")
      uris = {params["uri"].string()};
    if (message.method == "prompts/get") prompts = {params["name"].string()};
    if (message.is(mcp::Method::subscriptions_listen))
      uris = strings_under(params["notifications"], "resourceSubscriptions");
    if (message.method != "completion/complete") return;
    uris = strings_under(params["ref"], "uri");
    prompts = strings_under(params["ref"], "name");
  }
};

std::optional<policy::Refusal> judge_targets(policy::Files files, const mcp::Message& message,
                                             const Targets& targets) {
  auto refusal = policy::judge_method(files, message.method);
  if (!refusal && message.is(mcp::Method::unknown))
    refusal = policy::judge_unknown_method(files, message.method);
  for (const auto uri : targets.uris) refusal = refusal ? refusal : policy::judge_resource(files, uri);
  for (const auto name : targets.prompts) refusal = refusal ? refusal : policy::judge_prompt(files, name);
  return refusal;
}

}  // namespace

std::vector<const policy::File*> Call::files(policy::Mode mode) const {
  return policy::files_for(policy(), as_seen_by_policy(*caller_), mode);
}

bool Call::is_guarded() const {
  return policy().has_guards || (caller_->narrowing && caller_->narrowing->has_guards);
}

/// A pause also stops what fetches a server's data. Lists go on, so that clients stay connected.
bool Call::admit_other(const mcp::Message& message) {
  if (kind_ == mcp::Kind::response) return true;
  const bool fetches = message.info->name_key == "name" || message.info->name_key == "uri";
  auto refusal = fetches ? gate_.pause_for(*caller_) : std::nullopt;
  if (!refusal && !is_guarded() && method_ != mcp::Method::unknown) return true;

  const Targets targets(message);
  const auto all = files(policy::Mode::either);
  if (!refusal) refusal = judge_targets(files(policy::Mode::enforced), message, targets);
  const auto in_shadow = judge_targets(files(policy::Mode::shadow), message, targets);
  const bool has_section = std::any_of(all.begin(), all.end(), [&](const policy::File* file) {
    return (targets.uris.empty() ? file->prompts : file->resources).is_present;
  });
  const bool has_target = !targets.uris.empty() || !targets.prompts.empty();
  if (!refusal && !in_shadow && !(fetches && has_section)) return true;

  describe_for_audit(message);
  if (has_target)
    note_target(targets.uris.empty() ? "prompts" : "resources",
                (targets.uris.empty() ? targets.prompts : targets.uris).front());
  if (refusal) return refuse_other(*refusal);
  if (!fetches) {
    record_shadow(*in_shadow);
    return true;
  }
  reads_resource_ = !targets.uris.empty();
  policy_ = gate_.policy_;
  Trial trial = new_trial();
  trial.settle_otherwise(in_shadow, reads_resource_ ? all : std::vector<const policy::File*>());
  try_call(message, std::move(trial));
  return false;
}

bool Call::refuse_other(const policy::Refusal& refusal) {
  const bool is_unknown = refusal.rule == "default";
  if (kind_ == mcp::Kind::request && !is_unknown) return refuse(refusal);
  record_decision(refusal);
  if (kind_ == mcp::Kind::request)
    return reject({stateless_ ? 404 : 200, mcp::kMethodNotFound, refusal.message});
  log::info("dropped a notification from {}: {}", address_, refusal.message);
  inspector_.say(202, "");
  finish();
  return false;
}

std::string Call::catalog_holder() const {
  return caller_->id + "\n" + session_.nonce;
}

policy::Definition Call::note_definition(std::string_view name, std::string_view entry) {
  auto definition = policy::Definition::of(json::parse(entry).value());
  // Of two with one name, nobody knows which a call would mean.
  const auto [earlier, is_first] = listed_.try_emplace(std::string(name), definition.hash);
  if (!is_first && earlier->second != definition.hash) earlier->second.clear();
  gate_.shared_.catalog.note(catalog_holder(), name, {earlier->second, definition.required},
                             loop_context().loop.now());

  const auto* pin = policy::broken_pin(files(policy::Mode::either), name, definition);
  if (pin == nullptr || !gate_.shared_.catalog.is_news(pin->hash + definition.hash + std::string(name)))
    return definition;
  log::warn("the tool {} of {} is {}; review it with `callgate pin`", text::quote(name), settings().name,
            pin->hash.empty() ? "not pinned" : "not as it was pinned");
  constexpr std::size_t kMostLines = 20;
  const auto lines =
      pin->hash.empty() ? std::vector<std::string>() : policy::describe_changes(pin->definition, entry);
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) log::warn("  {}", lines[i]);
  return definition;
}

bool Call::know_definition(const mcp::Message& message) {
  const auto tool = message.params["name"].string();
  if (definition_ || has_fetched_ || !is_guarded() ||
      !policy::needs_definition(files(policy::Mode::either), tool))
    return true;
  // A call that is refused anyway costs the server nothing.
  if (!policy::is_visible(*gate_.policy_, tool, as_seen_by_policy(*caller_))) return true;
  definition_ = gate_.shared_.catalog.find(catalog_holder(), tool, loop_context().loop.now());
  if (definition_) return true;
  fetch_ = std::make_unique<ToolFetch>(
      loop_context().loop, gate_.upstream_, request_, std::string(stateless_ ? message.version : ""),
      "callgate-" + loop_context().recorder.new_id(), settings().timeout, settings().max_message,
      Lease(gate_.budget()), [this, tool = std::string(tool)](const ToolFetch::Result& result) {
        shared_from_this()->on_fetched(tool, result);
      });
  return false;
}

void Call::on_fetched(const std::string& tool, const ToolFetch::Result& result) {
  fetch_.reset();
  has_fetched_ = true;
  if (result.failure && result.failure->status == 404 && request_.session) {
    status_ = 404;
    reject({404, mcp::kInvalidRequest, "the session has ended; send a new initialize request"});
    return;
  }
  if (result.failure && policy::needs_definition(files(policy::Mode::enforced), tool)) {
    refuse({policy::Code::state_unavailable, "tools/list",
            fmt::format(
                "The policy needs the server's list of tools, and {}. Retry shortly, or tell the operator.",
                result.failure->message)});
    return;
  }
  if (!result.failure) definition_.emplace();
  for (const std::string& entry : result.tools) {
    const std::string name = json::unquote(json::find_span(entry, {"name"}));
    const policy::Definition definition = note_definition(name, entry);
    if (name == tool) definition_ = {listed_[name], definition.required};
  }
  listed_.clear();
  try_again();
}

void Call::prepare_screen(Expectation& expected) {
  // A stream that lasts is judged by each new policy, and so may come to need this.
  if (!is_guarded() && !is_endless()) return;
  const auto enforced = files(policy::Mode::enforced);
  for (const policy::File* file : enforced) {
    if (file->resources.restricts())
      expected.filtered |= only(mcp::List::resources) | only(mcp::List::templates);
    if (file->prompts.restricts()) expected.filtered |= only(mcp::List::prompts);
    expected.buffers_result |= restricts_results(file);
    expected.screens |= expected.buffers_result || !file->every_redaction.empty();
    if (reads_resource_) redaction_.add(file->resources.redact);
    // Whose task it is cannot be told from its id.
    if (is_about_tasks_) redaction_.add(file->every_redaction);
  }
  expected.buffers_result |= !redaction_.empty();
  expected.observes = !files(policy::Mode::shadow).empty();
  if (!is_endless() && !policy_) policy_ = gate_.policy_;
}

Inspector::Screened Call::screen(std::string_view message, const mcp::Outline& outline, bool ours) {
  if (!is_guarded()) return {};
  const auto enforced = files(policy::Mode::enforced);
  const auto watching = files(policy::Mode::shadow);
  const bool is_watched = std::any_of(watching.begin(), watching.end(), restricts_results);
  // Any other message may come of any call.
  policy::Redaction redaction = redaction_;
  const bool is_own = ours || (!is_endless() && outline.method() == "notifications/progress");
  bool restricts = false;
  for (const policy::File* file : enforced) {
    if (!is_own) redaction.add(file->every_redaction);
    restricts |= restricts_results(file);
  }
  const bool is_screened = restricts || !redaction.empty();
  if (!is_screened && !is_watched) return {};
  if (!json::Reader().well_formed(message) || !text::trim(message).starts_with('{'))
    return {.is_unreadable = is_screened};
  if (is_watched) record_screening(Redactor(message, watching, {}), true);
  if (!is_screened) return {};

  Redactor screen(message, enforced, redaction);
  record_screening(screen, false);
  if (!screen.refusal) return {.rewritten = std::move(screen.rewritten)};
  if (outline.is_response())
    return {.rewritten =
                mcp::error_reply(outline.id(), {200, mcp::kRefusedByPolicy, screen.refusal->message})};
  if (const mcp::Id question = outline.request_id()) {
    gate_.submit_unattended(
        {.body = mcp::error_reply(question, {200, mcp::kMethodNotFound, screen.refusal->message}),
         .headers = session_headers_,
         .session = client_session_.empty() ? std::nullopt : std::optional(client_session_),
         .caller = caller_,
         .address = address_});
  }
  return {.is_dropped = true};
}

std::optional<std::string> Call::filter_list(std::string_view response, const mcp::ListKind& kind) {
  const auto enforced = files(policy::Mode::enforced);
  const auto all = files(policy::Mode::either);
  const bool reads_definitions = std::any_of(
      all.begin(), all.end(), [](const policy::File* file) { return file->pins || file->checks_schemas; });
  auto filtered = mcp::filter_list(response, kind, [&](std::string_view name, std::string_view entry) {
    switch (kind.list) {
      case mcp::List::tasks: return own_tasks_.contains(std::string(name));
      case mcp::List::prompts: return !policy::judge_prompt(enforced, name);
      case mcp::List::resources:
      case mcp::List::templates: return !policy::judge_resource(enforced, name);
      case mcp::List::tools: break;
    }
    if (reads_definitions && policy::broken_pin(enforced, name, note_definition(name, entry)) != nullptr)
      return false;
    return policy::is_visible(policy(), name, as_seen_by_policy(*caller_));
  });
  listed_.clear();
  return filtered;
}

}  // namespace callgate::gate
