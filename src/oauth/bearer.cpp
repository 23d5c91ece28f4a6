#include "callgate/oauth/bearer.h"

#include <fmt/format.h>

#include <stdexcept>
#include <stop_token>
#include <utility>

#include "callgate/oauth/authorization.h"
#include "callgate/os/log.h"

namespace callgate::oauth {

Bearer::Bearer(BearerSettings settings, os::BlockingPool& blocking_pool)
    : settings_(std::move(settings)), blocking_pool_(blocking_pool) {
  poll_file();
}

/// What is stored, unless we have a newer one that could not be stored, or it is not what the operator wants.
std::optional<SignIn> Bearer::latest(const std::optional<SignIn>& known) const {
  auto stored = settings_.file.read();
  if (stored && known && known->obtained > stored->obtained) return known;
  const LoginOptions& login_options = settings_.login_options;
  if (!stored || !login_options.as_machine) return stored;
  const bool is_wanted =
      stored->as_machine && stored->client.id == login_options.client.id &&
      (login_options.issuer.empty() || is_same_issuer(login_options.issuer, stored->resource.issuer)) &&
      (login_options.scope.empty() || login_options.scope == stored->resource.scope);
  return is_wanted ? stored : std::nullopt;
}

void Bearer::poll_file() {
  next_poll_ = net::Clock::now() + kPollInterval;
  const std::string stamp = os::change_stamp(settings_.file.path()).value_or("");
  if (renewing_ || std::exchange(stamp_, stamp) == stamp) return;
  try {
    const auto before = std::exchange(sign_in_, latest(sign_in_));
    if (!before && sign_in_)
      log::info("using the sign-in to {} from {}", settings_.server.origin(), settings_.file.path());
    if (!sign_in_ || !sign_in_->access_token.empty()) {
      error_.clear();
      next_try_ = {};
    }
  } catch (const std::runtime_error& error) {
    log::error("{}", error.what());
    sign_in_.reset();
    error_ =
        fmt::format("the stored sign-in to the server cannot be read; the operator should run `{}`", login());
  }
  absent_ = !sign_in_ && error_.empty() && !settings_.login_options.as_machine;
}

std::optional<Bearer::Token> Bearer::examine() {
  const Time now = wall_clock();
  const auto is_usable = [&] {
    return sign_in_ && sign_in_->is_usable(now) && sign_in_->access_token != refused_;
  };
  if (!is_usable() || net::Clock::now() >= next_poll_) poll_file();
  if (absent_) return Token();

  const bool can_renew = sign_in_ ? sign_in_->can_renew() : settings_.login_options.as_machine;
  if (can_renew && !renewing_ && net::Clock::now() >= next_try_ && (!is_usable() || sign_in_->is_due(now)))
    start_renewal();
  if (is_usable()) return Token{sign_in_->access_token};
  if (renewing_) return std::nullopt;
  if (can_renew || !sign_in_) return Token{.error = error_};
  return Token{.error = fmt::format(
                   "callgate's sign-in to the server has lapsed; the operator should run `{}`", login())};
}

std::optional<Bearer::Token> Bearer::peek() {
  if (absent_.load(std::memory_order_relaxed)) return Token();
  const std::lock_guard lock(mutex_);
  return examine();
}

void Bearer::await(Done done) {
  std::unique_lock lock(mutex_);
  if (const auto token = examine()) {
    lock.unlock();
    done(*token);
  } else {
    waiting_.push_back(std::move(done));
  }
}

bool Bearer::note_refusal(const std::string& token) {
  const std::lock_guard lock(mutex_);
  poll_file();
  if (!sign_in_) return false;
  if (sign_in_->access_token != token || refused_ == token) return true;
  if (!sign_in_->can_renew() || net::Clock::now() < heeds_refusal_from_) return false;
  heeds_refusal_from_ = net::Clock::now() + kRetryInterval;
  refused_ = token;
  return true;
}

std::string Bearer::login_for(std::string_view wanted) {
  const std::lock_guard lock(mutex_);
  const std::string all = fmt::format("{} {}", sign_in_ ? sign_in_->resource.scope : "", wanted);
  std::string command = login();
  const auto scopes = plain_scopes(all);
  for (const std::string& scope : scopes) command += " --scope " + scope;
  return command;
}

/// It is not cut short when the process ends, since a refresh token that was spent must be replaced on disk.
void Bearer::start_renewal() {
  renewing_ = blocking_pool_.start([self = shared_from_this(), known = sign_in_, refused = refused_](
                                       const std::stop_token& /*stop*/) { self->renew(known, refused); });
  if (!renewing_) error_ = "no thread could be started to renew callgate's sign-in; retry";
}

void Bearer::renew(std::optional<SignIn> known, const std::string& refused) {
  std::string error;
  try {
    const os::Descriptor lock = settings_.file.lock();
    // Another process may have done it meanwhile, and a refresh token is good only once.
    known = latest(known);
    if (!known || known->is_due(wall_clock()) || known->access_token == refused) fetch(known);
  } catch (const std::runtime_error& cause) {
    error = fmt::format("callgate cannot renew its sign-in to the server: {}", cause.what());
    log::warn("{}", error);
  }

  std::unique_lock lock(mutex_);
  renewing_ = false;
  sign_in_ = std::move(known);
  refused_ = error.empty() ? "" : refused;
  // Also after a success, or a token that is stale on arrival would be renewed for ever.
  next_try_ = net::Clock::now() + (error.empty() ? Duration(100) : kRetryInterval);
  error_ = error.empty() ? "callgate's new token for the server has expired already; retry" : error;
  stamp_ = os::change_stamp(settings_.file.path()).value_or("");
  absent_ = !sign_in_ && !settings_.login_options.as_machine;
  const Token token = examine().value_or(Token{.error = error_});
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Done& done : waiting) done(token);
}

void Bearer::fetch(std::optional<SignIn>& sign_in) const {
  Web web(settings_.egress);
  const LoginOptions& login_options = settings_.login_options;
  if (!sign_in && !login_options.as_machine) return;
  if (sign_in && !login_options.client.secret.empty() && login_options.client.id == sign_in->client.id)
    sign_in->client.secret = login_options.client.secret;
  try {
    if (sign_in) {
      sign_in->renew(web);
    } else {
      sign_in = sign_in_as_machine(web, settings_.server, login_options);
    }
  } catch (const SignInExpired& cause) {
    if (!sign_in || sign_in->as_machine)
      throw std::runtime_error(
          fmt::format("{}; the operator should check the client's id and secret", cause.what()));
    log::warn("the sign-in to {} has lapsed: {}; run `{}`", settings_.server.origin(), cause.what(), login());
    sign_in->access_token.clear();
    sign_in->refresh_token.clear();
  }
  settings_.file.write(*sign_in);
}

}  // namespace callgate::oauth
