#include "authenticator.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/identity/grant.h"
#include "callgate/identity/openid.h"
#include "callgate/json/writer.h"
#include "callgate/os/log.h"
#include "problem.h"

namespace callgate::admin {
namespace {

std::string new_secret() {
  constexpr std::size_t kBytes = 32;
  return crypto::to_base64url(crypto::random_bytes(kBytes));
}

Level level_of(const std::vector<std::string>& roles) {
  if (text::is_among("admin", roles)) return Level::admin;
  if (text::is_among("approver", roles)) return Level::approver;
  return text::is_among("viewer", roles) ? Level::viewer : Level::nobody;
}

Problem unknown(const std::string& message) {
  return {401, message, "WWW-Authenticate: Bearer realm=\"callgate admin\"\r\n"};
}

Problem failed(Problem problem, std::string_view why = "the admin token is missing or wrong") {
  problem.failure = why;
  return problem;
}

/// One IPv6 host has a whole /64, and this machine all of 127.0.0.0/8.
std::string network_of(const std::string& address) {
  if (is_loopback_host(address)) return "loopback";
  std::size_t end = 0;
  for (int groups = 0; groups < 4 && end != std::string::npos; ++groups) end = address.find(':', end + 1);
  return address.substr(0, std::min(end, address.find("::")));
}

}  // namespace

std::string signature_of(const config::Admin::Oidc& oidc) {
  json::Members roles;
  for (const auto& [role, values] : oidc.roles) roles.named(role, json::list(values, json::quote));
  return oidc.issuer.signature + roles.object();
}

void User::give_roles(std::vector<std::string> given) {
  roles = std::move(given);
  level = level_of(roles);
}

void User::require(Level needed) const {
  if (level >= needed) return;
  throw Problem(403, fmt::format("that takes the role {}, which {} lacks; the operator can add it in {}",
                                 to_string(needed), text::quote(name),
                                 provider.empty() ? "admin.users" : "admin.oidc.roles"));
}

void AdminAuthenticator::adopt(const config::Config& config, std::uint16_t port) {
  const config::Admin& admin = config.admin.value();
  if (admin.token || !admin.users.empty() || admin.oidc) {
    made_token_.clear();
  } else if (made_token_.empty()) {
    made_token_ = new_secret();
  }
  users_.clear();
  if (const auto root = made_token_.empty() ? admin.token : identity::SharedToken(made_token_))
    add_user({"admin token", {}, Level::admin, true}, *root);
  for (const config::Admin::User& user : admin.users)
    add_user({user.name, user.roles, level_of(user.roles)}, user.token);
  provider_ = admin.oidc ? signature_of(*admin.oidc) : "";
  std::erase_if(sessions_, [this](const auto& entry) {
    const User& user = entry.second.user;
    return user.provider.empty() ? find_user(user.digest) == nullptr : user.provider != provider_;
  });

  url_ = Url::parse(admin.url);
  hosts_ = config.request_policy.allowed_hosts;
  if (url_) hosts_.push_back(url_->host);
  on_loopback_ = is_loopback_host(admin.endpoint.address().host());
  is_secure_ = admin.endpoint.tls || (url_ && url_->scheme == "https");
  cookie_name_ = fmt::format("callgate_{}", port);
}

void AdminAuthenticator::add_user(User user, const identity::SharedToken& token) {
  if (token.size() < kUnguessable)
    log::warn(
        "the console's token for {} has under {} characters, so others' wrong guesses can lock it out; make "
        "one with `openssl rand -hex 32`",
        text::quote(user.name), kUnguessable);
  user.digest = token.digest();
  users_.push_back(std::move(user));
}

void AdminAuthenticator::check_host(const net::HttpHead& head) const {
  const auto host = head.headers.find("Host").value_or("");
  const std::string name = text::lower(host_name(host));
  if (is_loopback_host(name) || (!on_loopback_ && canonical_address(name)) ||
      (name != "*" && text::is_among(name, hosts_)))
    return;
  throw Problem(
      403,
      fmt::format(
          "the console does not go by the name {}; the operator can give its URL as admin.url or --admin-url",
          text::quote(host)));
}

void AdminAuthenticator::check_origin(const net::HttpHead& head) const {
  const auto site = head.headers.find("Sec-Fetch-Site").value_or("none");
  bool is_ours = site == "same-origin" || site == "none";
  if (const auto origin = head.headers.find("Origin"); origin && is_ours) {
    const auto url = Url::parse(*origin);
    // The scheme is not compared with our own, as a proxy may end TLS.
    const auto own =
        url ? Url::parse(fmt::format("{}://{}", url->scheme, head.headers.find("Host").value_or(""))) : url;
    is_ours = url && ((own && own->same_origin(*url)) || (url_ && url_->same_origin(*url)));
  }
  if (!is_ours) throw Problem(403, "the request comes from another site's page; open the console itself");
}

const User* AdminAuthenticator::find_user(std::string_view digest) const {
  const auto found = std::ranges::find_if(
      users_, [digest](const User& user) { return crypto::equal_secrets(user.digest, digest); });
  return found != users_.end() ? &*found : nullptr;
}

AdminAuthenticator::Failures& AdminAuthenticator::failures_of(const std::string& address) {
  const auto now = net::Clock::now();
  std::erase_if(failures_,
                [now](const auto& entry) { return entry.second.count == 0 || entry.second.resets <= now; });
  const std::string network = network_of(address);
  // Beyond the most, all newcomers share one count.
  const bool has_room = failures_.size() < kMostAddresses || failures_.contains(network);
  return failures_.try_emplace(has_room ? network : "others", Failures{0, now + std::chrono::minutes(1)})
      .first->second;
}

User AdminAuthenticator::admit_token(std::string_view token, const std::string& address) {
  if (token.empty()) throw failed(unknown("send `Authorization: Bearer` and an admin token"));
  const bool is_grant = !identity::Grant::slot_in(token).empty();
  const User* user = is_grant ? nullptr : find_user(identity::SharedToken(token).digest());
  if (user != nullptr && token.size() >= kUnguessable) return *user;
  Failures& failures = failures_of(address);
  if (failures.count >= kWrongTokensAMinute) {
    const auto wait = std::chrono::ceil<std::chrono::seconds>(failures.resets - net::Clock::now()).count();
    throw failed(
        {429, fmt::format("too many wrong tokens have come from this address; try again in {} s", wait),
         fmt::format("Retry-After: {}\r\n", wait)},
        "too many wrong admin tokens");
  }
  if (user != nullptr) return *user;
  ++failures.count;
  throw failed(unknown(is_grant
                           ? "that is a caller's grant, which never opens the console; use an admin token"
                           : "that is not an admin token; ask the operator for yours"));
}

std::vector<std::string> AdminAuthenticator::session_keys(const Headers& headers) const {
  std::vector<std::string> keys;
  std::ranges::transform(cookies_named(headers, cookie_name_), std::back_inserter(keys), crypto::sha256);
  return keys;
}

User AdminAuthenticator::admit_session(const net::HttpHead& head) {
  const Time now = wall_clock();
  std::erase_if(sessions_, [now](const auto& entry) {
    const Session& session = entry.second;
    return now - session.used > kIdleSession ||
           now - session.opened > (session.user.provider.empty() ? kLongestSession : kLongestOidcSession);
  });
  for (const std::string& key : session_keys(head.headers)) {
    const auto found = sessions_.find(key);
    if (found == sessions_.end()) continue;
    if (!crypto::equal_secrets(found->second.csrf, head.headers.find("X-CSRF-Token").value_or("")))
      throw unknown("the X-CSRF-Token header is missing or wrong; sign in again");
    found->second.used = now;
    const User& user = found->second.user;
    return user.provider.empty() ? *find_user(user.digest) : user;
  }
  throw unknown("sign in, or send `Authorization: Bearer` and an admin token");
}

AdminAuthenticator::SessionCookie AdminAuthenticator::open_session(const User& user) {
  if (!user.provider.empty() && user.provider != provider_)
    throw unknown("the settings have just changed; sign in again");
  std::vector<decltype(sessions_)::iterator> own;
  for (auto each = sessions_.begin(); each != sessions_.end(); ++each) {
    if (each->second.user.digest == user.digest) own.push_back(each);
  }
  if (own.size() >= kSessionsAUser)
    sessions_.erase(*std::ranges::min_element(own, {}, [](auto each) { return each->second.used; }));
  const std::string secret = new_secret();
  const Session& session =
      sessions_[crypto::sha256(secret)] = {user, new_secret(), wall_clock(), wall_clock()};
  return {cookie_line(cookie_name_, secret, kLongestSession), session.csrf};
}

std::string AdminAuthenticator::close_session(const Headers& headers) {
  for (const std::string& key : session_keys(headers)) sessions_.erase(key);
  return cookie_line(cookie_name_, "", {});
}

std::string AdminAuthenticator::flow_cookie_line(std::string_view value) const {
  return cookie_line(cookie_name_ + "_flow", value, identity::kSignInTime);
}

std::string AdminAuthenticator::flow_cookie(const Headers& headers) const {
  const auto cookies = cookies_named(headers, cookie_name_ + "_flow");
  return std::string(cookies.size() == 1 ? cookies.front() : "");
}

std::string AdminAuthenticator::cookie_line(std::string_view name, std::string_view value,
                                            std::chrono::seconds life) const {
  // Without a Path it is for the API's own, wherever a proxy has put that.
  return fmt::format("Set-Cookie: {}={}; Max-Age={}; HttpOnly; SameSite=Strict{}\r\n", name, value,
                     life.count(), is_secure_ ? "; Secure" : "");
}

}  // namespace callgate::admin
