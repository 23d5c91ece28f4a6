#include <algorithm>

#include "call.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"
#include "callgate/secrets/detector.h"

namespace callgate::gate {
namespace {

/// From a W3C `traceparent`.
std::string_view trace_id_in(std::string_view parent) {
  constexpr std::size_t kSize = 32;
  const auto id = parent.substr(std::min<std::size_t>(3, parent.size()), kSize);
  return id.size() == kSize && id.find_first_not_of("0123456789abcdef") == std::string_view::npos ? id : "";
}

void add_target(json::Members& record, std::string_view section, std::string_view target) {
  constexpr std::size_t kLongestTarget = 2048;
  record.text("section", section).text("target", secrets::mask(text::excerpt(target, kLongestTarget)));
}

std::string_view ending_of(const mcp::Outline& response) {
  if (response.has_error) return "error";
  if (response.asks_for_input()) return "input_required";
  return response.is_tool_error() ? "tool_error" : "result";
}

}  // namespace

void Call::describe_for_audit(const mcp::Message& message) {
  constexpr std::size_t kUsualSize = 320;
  constexpr std::size_t kLongestMethod = 128;
  described_.reserve(kUsualSize);
  described_.text("server", settings().name).text("caller", caller_->name).text("address", address_);
  if (caller_->is_individual()) described_.text("caller_id", caller_->id);
  if (!caller_->roles.empty()) described_.texts("roles", caller_->roles);
  described_.text_if_any("session", std::string_view(session_.nonce).substr(0, 12));
  if (method_ == mcp::Method::tools_call) {
    described_.word("method", message.method);
  } else {
    described_.text("method", secrets::mask_name(message.method.substr(0, kLongestMethod)));
  }
  const auto parent = message.params["_meta"]["traceparent"].string();
  described_.text_if_any(
      "trace_id", trace_id_in(parent.empty() ? request_.headers.find("traceparent").value_or("") : parent));
  if (method_ != mcp::Method::tools_call) return;
  described_.text("tool", secrets::mask_name(tool_));
  loop_context().recorder.describe_arguments(described_, message.params["arguments"]);
}

void Call::note_target(std::string_view section, std::string_view target) {
  add_target(described_, section, target);
}

json::Members& Call::begin_decision(const policy::Refusal* refusal, bool in_shadow) {
  const std::string_view code = refusal != nullptr ? to_string(refusal->code) : "";
  const std::string_view outcome = refusal != nullptr ? refusal->outcome() : "allowed";
  if (metrics() != nullptr && method_ != mcp::Method::tools_call && refusal != nullptr)
    metrics()->count_decision({"", true, outcome, code, in_shadow});
  if (metrics() != nullptr && method_ == mcp::Method::tools_call) {
    const auto& files = gate_.policy_->files;
    const bool is_named = std::any_of(files.begin(), files.end(), [this](const policy::File& file) {
      return file.listed.exact(tool_) || file.hidden.exact(tool_);
    });
    metrics()->count_decision(
        {secrets::mask_name(tool_), is_named, outcome, code, in_shadow && refusal != nullptr});
  }
  decision_id_ = loop_context().recorder.new_id();
  json::Members& record = loop_context().draft;
  record.clear();
  record.raw("type", R"("decision")")
      .word("id", decision_id_)
      .add(described_)
      .word("outcome", outcome)
      .flag("shadow", in_shadow)
      .word("policy", policy().hash);
  if (refusal == nullptr) return record.raw("code", "null").raw("rule", "null");
  constexpr std::size_t kLongestWords = 1024;
  return record.text("code", code)
      .text("rule", text::excerpt(refusal->rule, kLongestWords))
      .text("reason", secrets::mask(text::excerpt(refusal->message, kLongestWords)))
      .text_if_any("approval_id", refusal->approval_id);
}

void Call::record_decision(const policy::Refusal& refusal) {
  if (metrics() != nullptr && refusal.code == policy::Code::approval_denied)
    metrics()->count_approval("denied");
  loop_context().recorder.add(begin_decision(&refusal, false));
}

void Call::log_shadow(const policy::Refusal& refusal) const {
  log::warn("SHADOW: let through {} for {} at {}, which would get {} by {}: {}",
            tool_.empty() ? "a request" : text::quote(tool_), caller_->name, address_,
            to_string(refusal.code), text::quote(refusal.rule), refusal.message);
}

void Call::record_shadow(const policy::Refusal& refusal) {
  log_shadow(refusal);
  loop_context().recorder.add(begin_decision(&refusal, true));
}

void Call::record_screening(const Redactor& screen, bool in_shadow) {
  if (!screen.refused_method.empty())
    record_server_refusal(screen.refused_method, "", *screen.refusal, in_shadow);
  std::set<std::string_view> seen;
  for (const auto& [uri, refusal] : screen.withheld) {
    if (seen.insert(uri).second) record_server_refusal("resource_link", uri, refusal, in_shadow);
  }
}

void Call::record_server_refusal(std::string_view method, std::string_view uri,
                                 const policy::Refusal& refusal, bool in_shadow) {
  log::write(in_shadow ? log::Level::warn : log::Level::info,
             fmt::format("{} {} from {} for {}: {}", in_shadow ? "SHADOW: let through" : "refused",
                         text::quote(method), settings().name, caller_->name, refusal.message));
  if (metrics() != nullptr)
    metrics()->count_decision({"", true, "denied", to_string(refusal.code), in_shadow});
  json::Members record = audit::record("decision").text("id", loop_context().recorder.new_id());
  record.text("server", settings().name)
      .text("caller", caller_->name)
      .text("address", address_)
      .text("from", "server");
  record.text("method", secrets::mask_name(text::excerpt(method, 128)))
      .text("outcome", "denied")
      .flag("shadow", in_shadow);
  if (!uri.empty()) add_target(record, "resources", uri);
  loop_context().recorder.add(
      record.text("policy", policy().hash).text("code", to_string(refusal.code)).text("rule", refusal.rule));
}

/// The call goes out when its record is written.
void Call::pass(const Trial& trial) {
  const auto& in_shadow = trial.shadow_refusal();
  if (in_shadow) log_shadow(*in_shadow);
  json::Members& record = begin_decision(in_shadow ? &*in_shadow : nullptr, trial.has_shadow());
  if (trial.marks()) record.texts("marks", *trial.marks());
  if (trial.uncounted()) {
    if (metrics() != nullptr) ++metrics()->uncounted;
    log::warn("allowed {} uncounted for {} at {}, as --state-fail-mode is open", text::quote(tool_),
              caller_->name, address_);
    record.flag("uncounted", true);
  }
  if (const auto& request = trial.request()) {
    if (metrics() != nullptr) metrics()->count_approval("approved");
    record.text("approval_id", request->id)
        .text("approved_by", request->by)
        .text("approved_at", format_instant(request->decided));
  }
  ending_ = "unsent";
  loop_context().recorder.add(record, this);
}

void Call::on_recorded(const std::string& error) {
  const auto self = shared_from_this();
  if (finished_) return;
  if (!error.empty()) {
    ending_ = {};
    settle_unsent();
    tell({policy::Code::state_unavailable, "audit",
          "The audit log cannot be written, so no call is sent. Tell the operator, whose /readyz says why."});
  } else if (is_cancelled()) {
    end_cancelled();
  } else {
    ending_ = "client_left";
    forward();
  }
}

void Call::record_result(std::string_view decision, net::Clock::time_point began,
                         const mcp::Outline* response, std::string_view otherwise) {
  json::Members& record = loop_context().draft;
  record.clear();
  const auto ended = response != nullptr ? ending_of(*response) : otherwise;
  record.raw("type", R"("result")").word("id", decision).word("ended", ended);
  if (response != nullptr && ended == "error")
    record.number("error_code", response->error_code().value_or(0));
  if (metrics() != nullptr) metrics()->count_result(ended, loop_context().loop.now() - began);
  loop_context().recorder.add(record.number(
      "duration_ms", std::chrono::duration_cast<Duration>(loop_context().loop.now() - began).count()));
}

}  // namespace callgate::gate
