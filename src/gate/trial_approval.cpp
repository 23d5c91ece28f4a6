// A trial's dealings with requests for approval.

#include <fmt/core.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/trial.h"
#include "callgate/json/fingerprint.h"
#include "callgate/json/owned.h"
#include "callgate/json/repair.h"
#include "callgate/json/writer.h"

namespace callgate::gate {

bool Trial::may_ask_client() const {
  const auto& roles = party_.caller->roles;
  return std::all_of(
      decision_.approvals.begin(), decision_.approvals.end(), [&roles](const policy::Rule* rule) {
        return rule->asks_client && (rule->approvers.empty() || text::overlap(rule->approvers, roles));
      });
}

store::Ask Trial::ask_for(const ToolCall& call, const std::string& digest) {
  constexpr std::size_t kIdBytes = 8;
  Duration life = Duration::max();
  std::vector<std::string> roles;
  for (const policy::Rule* rule : decision_.approvals) {
    life = std::min(life, rule->approval_timeout);
    if (!rule->approvers.empty()) roles.push_back(json::list(rule->approvers, json::quote));
  }
  const std::string approvers = text::join(roles, ",");

  // Who may decide is part of the key, so that what was approved under a laxer policy is asked again.
  Buffer key;
  append(key, digest, approvers, may_ask_client() ? "client" : "queue");
  json::append_fingerprint(key, call.request_state);
  json::append_fingerprint(key, call.input_responses);
  const auto params = json::find_span(call.text, {"params"});
  for (const std::string_view part : {"arguments", "requestState", "inputResponses"}) {
    const auto spelt = json::spell_out(json::find_span(params, {part}));
    json::append_fingerprint(key, spelt ? json::parse(*spelt).value() : json::Value());
  }
  json::Members about;
  about.text("server", party_.server)
      .text("caller", party_.caller->name)
      .text("address", party_.address)
      .text("tool", tool_);
  about.text("rule", text::excerpt(decision_.approvals.front()->name, 1024))
      .raw("approvers", "[" + approvers + "]");
  too_large_ = params.size() > terms_.largest_request;
  new_request_ = crypto::to_hex(crypto::random_bytes(kIdBytes));
  return {.key = crypto::to_hex(crypto::sha256(view(key))),
          .owner = party_.caller->id,
          .most_pending = too_large_ ? 0 : static_cast<std::int64_t>(terms_.most_pending),
          .id = new_request_,
          .life = life,
          .about = about.object(),
          .params = std::string(too_large_ ? "" : params)};
}

void Trial::refuse_unapproved(const store::Outcome& outcome) {
  using policy::Code;
  const policy::Rule& rule = *decision_.approvals.front();
  const std::string tool = text::quote(tool_);
  const bool is_crowded = outcome.status == store::Outcome::Status::too_many_pending;
  if (is_crowded && too_large_) {
    decision_.refusal = {
        Code::denied, rule.name,
        fmt::format(
            "{} needs a person's approval, and this call is too large to show them. Keep it under {}.", tool,
            format_size(terms_.largest_request))};
  } else if (is_crowded) {
    decision_.refusal = {Code::limit_exceeded, rule.name,
                         fmt::format("{} needs a person's approval, and {} of your calls are waiting for one "
                                     "already. Retry when they are decided.",
                                     tool, terms_.most_pending)};
  } else if (request_->state == store::Approval::State::denied) {
    decision_.refusal = {
        Code::approval_denied,
        rule.name,
        fmt::format("A person refused this call{}", request_->note.empty() ? "." : ": " + request_->note),
        {},
        request_->id};
  } else {
    decision_.refusal = {Code::approval_pending,
                         rule.name,
                         fmt::format("{}{}{} needs a person's approval, which request {} has yet to get. "
                                     "Tell the user, and send the very same call again later.",
                                     rule.message, rule.message.empty() ? "" : "\n", tool, request_->id),
                         {},
                         request_->id};
  }
}

}  // namespace callgate::gate
