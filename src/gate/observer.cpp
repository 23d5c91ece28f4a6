#include "observer.h"

#include <algorithm>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"
#include "callgate/secrets/detector.h"

namespace callgate::gate {
namespace {

constexpr std::size_t kLongestMethod = 128;
constexpr std::size_t kLongestWords = 1024;

void add_party(json::Members& record, const Party& party) {
  const identity::Caller& caller = *party.caller;
  record.text("server", party.server).text("caller", caller.name).text("address", party.address);
  if (caller.is_individual()) record.text("caller_id", caller.id);
  if (!caller.roles.empty()) record.texts("roles", caller.roles);
  if (caller.narrowing) record.word("grant_policy", caller.narrowing->hash);
}

void add_rule(json::Members& record, const policy::Refusal& refusal) {
  record.text("code", to_string(refusal.code)).text("rule", text::excerpt(refusal.rule, kLongestWords));
  record.text_if_any("place", refusal.place);
  if (refusal.by_grant) record.flag("by_grant", true);
  if (refusal.by_gate) record.flag("by_gate", true);
}

void add_target(json::Members& record, std::string_view section, std::string_view target) {
  constexpr std::size_t kLongestTarget = 2048;
  record.text("section", section).text("target", secrets::mask(text::excerpt(target, kLongestTarget)));
}

}  // namespace

std::string Observer::label() const {
  return fmt::format("{} for {} at {}", info_.is_call() ? text::quote(info_.tool) : "a request",
                     party_.caller->name, party_.address);
}

void Observer::on_arrival(const mcp::Message& message, const Headers& headers) {
  if (tracing::Exporter* exporter = context_.process.spans;
      exporter != nullptr && info_.is_request() && !message.error)
    span_ = RequestSpan::begin(*exporter, message, headers, info_);
}

void Observer::on_finish() {
  if (const auto span = std::move(span_)) span->finish(party_, decision_id_);
}

void Observer::describe(const mcp::Message& message, const Subject& subject, const Headers& headers,
                        const policy::Policy& policy) {
  add_party(description_, party_);
  description_.text_if_any("session", party_.short_session());
  if (info_.is_call()) {
    description_.word("method", message.method);
  } else {
    description_.text("method", secrets::mask_name(message.method.substr(0, kLongestMethod)));
  }
  description_.text_if_any(
      "trace_id", span_ ? tracing::trace_id_in(span_->traceparent()) : ClientTrace(message, headers).id);
  if (info_.is_call()) {
    description_.text("tool", secrets::mask_name(info_.tool));
    context_.recorder.describe_arguments(description_, subject.args);
  } else if (!subject.uris.empty()) {
    const auto files = party_.files(policy, policy::Mode::either);
    const auto refused = std::ranges::find_if(
        subject.uris, [&](auto uri) { return policy::judge_resource(files, uri).has_value(); });
    add_target(description_, "resources", refused != subject.uris.end() ? *refused : subject.uris.front());
  } else if (!subject.prompts.empty()) {
    add_target(description_, "prompts", subject.prompts.front());
    if (subject.reaches_data()) context_.recorder.describe_arguments(description_, subject.args);
  }
}

void Observer::count(const policy::Refusal* refusal, bool in_shadow, const policy::Policy& policy) {
  if (span_) span_->on_decision(refusal, in_shadow);
  if (metrics_ == nullptr || (!info_.is_call() && refusal == nullptr)) return;
  const auto names_tool = [this](const policy::File& file) {
    return file.listed.exact(info_.tool) || file.hidden.exact(info_.tool);
  };
  const bool is_named = !info_.is_call() || std::ranges::any_of(policy.files, names_tool);
  metrics_->count_decision({secrets::mask_name(info_.tool), is_named, outcome_of(refusal),
                            refusal != nullptr ? to_string(refusal->code) : "",
                            in_shadow && refusal != nullptr});
}

std::optional<std::string> Observer::summarise(const policy::Refusal& refusal) {
  const identity::Caller& caller = *party_.caller;
  return context_.process.audit.refusals().count(
      {caller.is_individual() ? std::string_view(caller.id) : party_.address, caller.name, party_.server,
       secrets::mask_name(info_.tool), to_string(refusal.code)},
      context_.loop.now());
}

json::Members& Observer::begin_decision(const policy::Refusal* refusal, bool in_shadow,
                                        const policy::Policy& policy) {
  count(refusal, in_shadow, policy);
  decision_id_ = context_.recorder.new_id();
  json::Members& record = context_.draft;
  record.clear();
  record.word("type", "decision").word("id", decision_id_).add(description_);
  record.word("outcome", outcome_of(refusal)).flag("shadow", in_shadow).word("policy", policy.hash);
  if (refusal == nullptr) return record.raw("code", "null").raw("rule", "null");
  add_rule(record, *refusal);
  return record.text("reason", secrets::mask(text::excerpt(refusal->message, kLongestWords)))
      .text_if_any("approval_id", refusal->approval_id);
}

void Observer::on_refusal(const policy::Refusal& refusal, const policy::Policy& policy) {
  if (metrics_ != nullptr && refusal.code == policy::Code::approval_denied)
    metrics_->count_approval("denied");
  auto summary = has_asked_ ? std::nullopt : summarise(refusal);
  is_summarised_ = summary.has_value();
  if (summary) {
    count(&refusal, false, policy);
    decision_id_ = std::move(*summary);
  } else {
    context_.recorder.add(begin_decision(&refusal, false, policy));
  }
}

void Observer::log_shadow(const policy::Refusal& refusal) const {
  log::warn("SHADOW: let through {}, which would get {} by {}: {}", label(), to_string(refusal.code),
            text::quote(refusal.rule), refusal.message);
}

void Observer::on_shadow_refusal(const policy::Refusal& refusal, const policy::Policy& policy) {
  log_shadow(refusal);
  context_.recorder.add(begin_decision(&refusal, true, policy));
}

void Observer::on_admitted(const Verdict& verdict, const policy::Policy& policy,
                           audit::Recorder::Waiter& waiter) {
  if (verdict.in_shadow) log_shadow(*verdict.in_shadow);
  if (info_.is_call() && log::enabled(log::Level::debug)) log::debug("allowed {}", label());
  json::Members& record =
      begin_decision(verdict.in_shadow ? &*verdict.in_shadow : nullptr, verdict.has_shadow, policy);
  if (verdict.marks) record.texts("marks", *verdict.marks);
  if (verdict.is_exposed) record.flag("exposed", *verdict.is_exposed);

  if (verdict.is_uncounted) {
    if (metrics_ != nullptr) ++metrics_->uncounted;
    log::warn("allowed {} uncounted, as --state-fail-mode is open", label());
    record.flag("uncounted", true);
  }
  if (const auto& request = verdict.approval) {
    if (metrics_ != nullptr) metrics_->count_approval("approved");
    if (span_) span_->on_approval(request->id);
    record.text("approval_id", request->id)
        .text("approved_by", request->by)
        .text("approved_at", format_instant(request->decided));
  }
  owed_ = {decision_id_, began_};
  context_.recorder.add(record, &waiter);
}

void Observer::on_server_refusal(const ServerRefusal& refused, const policy::Policy& policy) {
  const auto& [method, uri, refusal, in_shadow] = refused;
  if (metrics_ != nullptr) metrics_->count_decision({"", true, "denied", to_string(refusal.code), in_shadow});
  if (!in_shadow && summarise(refusal)) return;
  log::write(in_shadow ? log::Level::warn : log::Level::info,
             fmt::format("{} {} from {} for {}: {}", in_shadow ? "SHADOW: let through" : "refused",
                         text::quote(method), party_.server, party_.caller->name, refusal.message));
  json::Members record = audit::record("decision").text("id", context_.recorder.new_id());
  add_party(record, party_);
  record.text("from", "server").text("method", secrets::mask_name(text::excerpt(method, kLongestMethod)));
  record.text("outcome", "denied").flag("shadow", in_shadow);
  if (!uri.empty()) add_target(record, "resources", uri);
  add_rule(record.text("policy", policy.hash), refusal);
  context_.recorder.add(record);
}

void Observer::on_approval(const store::Approval& request) {
  context_.recorder.add(approval::audit_record(request));
  has_asked_ = true;
  if (metrics_ != nullptr && request.state == store::Approval::State::pending)
    metrics_->count_approval("requested");
}

void Observer::on_contact(bool answered) {
  if (metrics_ != nullptr) metrics_->note_exchange(answered);
}

void Observer::on_response(const std::optional<OwedResult>& owed, std::string_view message,
                           const mcp::Outline& response, bool stays_charged) {
  if (!owed) return;
  json::Members more;
  context_.recorder.describe_response(more, message, response.has_error || response.is_tool_error());
  if (response.has_error) {
    more.number("error_code", response.error_code().value_or(0));
    if (stays_charged) more.flag("stays_charged", true);
    on_ending(owed, "error", more);
  } else if (response.asks_for_input()) {
    on_ending(owed, "input_required", more);
  } else {
    on_ending(owed, response.is_tool_error() ? "tool_error" : "result", more);
  }
}

void Observer::on_ending(const std::optional<OwedResult>& owed, std::string_view ending,
                         const json::Members& more) {
  if (!owed) return;
  const auto took = context_.loop.now() - owed->began;
  if (metrics_ != nullptr) metrics_->count_result(ending, took);
  json::Members& record = context_.draft;
  record.clear();
  record.word("type", "result").word("id", owed->decision).word("ended", ending).add(more);
  context_.recorder.add(record.number("duration_ms", std::chrono::duration_cast<Duration>(took).count()));
}

}  // namespace callgate::gate
