#include "callgate/accounts/tokens.h"
#include "callgate/os/log.h"
#include "exchange.h"

/// How an exchange gets what its caller is presented with, where that differs from caller to caller.
namespace callgate::gate {
namespace {

constexpr const char* kAccountRule = "account";

}  // namespace

bool Exchange::look_up_credentials() {
  if (snapshot_) return snapshot_->has_credentials;
  if (!std::exchange(has_fetched_credentials_, false))
    credentials_ = gate.upstream().credentials_for(caller_);
  return !credentials_ || !credentials_->is_pending;
}

void Exchange::perform(action::FetchCredentials& /*action*/) {
  gate.upstream().fetch_credentials(caller_, [weak = weak_from_this()](CredentialsPtr fetched) {
    const auto self = weak.lock();
    if (!self || self->is_finished_) return;
    self->credentials_ = std::move(fetched);
    self->has_fetched_credentials_ = true;
    self->advance(event::CredentialsFetched());
  });
}

std::optional<policy::Refusal> Exchange::check_credentials() {
  using Lack = accounts::Token::Lack;
  if (snapshot_) return snapshot_->credentials;
  const auto refusal = [](const char* rule, std::string words, policy::Code code = policy::Code::denied) {
    return policy::Refusal{.code = code, .rule = rule, .message = std::move(words), .by_gate = true};
  };
  if (approval_wait_ && caller_->expires && *caller_->expires <= now())
    return refusal("auth", "Your token expired while this call waited. Send the very same call again.");
  if (!credentials_) return std::nullopt;
  if (!credentials_->error.empty()) {
    log::warn("{} has no credential for {}: {}", caller_->name, party.server, credentials_->error);
    return refusal(
        "credentials",
        "This server has no credential for you. Ask the operator, whose log says what is missing.");
  }
  if (const auto& token = credentials_->token; token && token->lack != Lack::none)
    return refusal(kAccountRule, token->why,
                   token->lack == Lack::unavailable ? policy::Code::state_unavailable : policy::Code::denied);
  request_.credentials = credentials_;
  return std::nullopt;
}

std::optional<mcp::Error> Exchange::error_for(const policy::Refusal& refusal) const {
  using Lack = accounts::Token::Lack;
  if (!refusal.by_gate || refusal.rule != kAccountRule || !credentials_ || !credentials_->token)
    return std::nullopt;
  const Lack lack = credentials_->token->lack;
  // The router knows what its client can take, and puts the link in that form.
  if (lack == Lack::not_connected && (client_session_ || !info.is_call()))
    return mcp::Error{200, mcp::kNotConnected, refusal.message};
  if (info.is_call()) return std::nullopt;
  return mcp::Error{lack == Lack::unavailable ? 503 : 403, mcp::kInternalError, refusal.message};
}

}  // namespace callgate::gate
