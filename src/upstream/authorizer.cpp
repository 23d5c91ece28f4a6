#include "authorizer.h"

#include <fmt/format.h>

#include "callgate/base/text.h"

namespace callgate::upstream {

/// A client that brings its own credential does not get callgate's.
Authorizer::Authorizer(const Target& target, const gate::Request& request)
    : bearer_(target.bearer && !request.headers.find("Authorization") ? target.bearer.get() : nullptr),
      tokens_(target.tokens.get()) {
  if (tokens_ == nullptr) return;
  caller_ = request.caller;
  if (request.credentials) own_ = request.credentials->token;
}

bool Authorizer::peek() {
  if (bearer_ == nullptr) return true;
  auto token = bearer_->peek();
  if (!token || !token->error.empty()) return false;
  token_ = std::move(token->value);
  return true;
}

void Authorizer::await(const net::Mailbox& loop, const Done& done) const {
  const auto give = [loop, done](std::string token, gate::Failure failure) {
    failure.sent = false;
    loop.post([done, token = std::move(token), failure = std::move(failure)] {
      done(failure.message.empty() ? &token : nullptr, failure.message.empty() ? nullptr : &failure);
    });
  };
  if (bearer_ != nullptr) {
    bearer_->await(
        [give](const oauth::Bearer::Token& token) { give(token.value, {.message = token.error}); });
    return;
  }
  tokens_->await(caller_, [give](const accounts::TokenPtr& token) {
    const bool is_gone = token->lack == accounts::Token::Lack::not_connected;
    give(token->value, {.status = is_gone ? 200 : 502,
                        .message = token->why,
                        .code = is_gone ? mcp::kNotConnected : mcp::kInternalError});
  });
}

bool Authorizer::note_refusal() {
  if (own_) own_->was_refused = true;
  // callgate's own messages on an old-style stream are nobody's.
  return own_ ? caller_->is_individual() : bearer_ != nullptr && bearer_->note_refusal(token_);
}

gate::Failure Authorizer::explain(int status, std::string_view challenge, bool has_another) const {
  const std::string scope =
      text::join(oauth::plain_scopes(oauth::challenge_parameter(challenge, "scope")), " ");
  const bool lacks_scope = oauth::challenge_parameter(challenge, "error") == "insufficient_scope";
  std::string remedy = "the operator should check its headers";
  if (has_another) {
    remedy = "it is getting another, so retry";
  } else if (tokens_ != nullptr) {
    const accounts::Settings& settings = tokens_->settings();
    remedy = lacks_scope ? "the operator should add that to oauth.scopes"
                         : "the operator should check its oauth settings";
    if (!settings.exchange)
      remedy += fmt::format(", and you can then disconnect at {} and connect again", settings.page());
  } else if (bearer_ != nullptr) {
    remedy = lacks_scope ? fmt::format("the operator should run `{}`", bearer_->login_for(scope))
                         : fmt::format("{}, or run `{}`", remedy, bearer_->login());
  }
  if (lacks_scope)
    return {.message = fmt::format("the server wants {}, which the token lacks; {}",
                                   scope.empty() ? "another scope" : "the scope " + scope, remedy)};
  return {.message =
              fmt::format("the server refused callgate's credential with HTTP {}; {}", status, remedy)};
}

}  // namespace callgate::upstream
