#include <fmt/format.h>

#include "callgate/base/text.h"
#include "callgate/store/store.h"

namespace callgate::store {
namespace {

bool read_query(std::string_view query, RedisAddress& address) {
  const auto options = parse_form(query);
  if (!options) return false;
  for (const auto& [name, value] : *options) {
    if (name == "replicas" && text::parse_unsigned(value)) {
      address.replicas = text::parse_unsigned(value);
    } else if (name == "sentinel_user") {
      address.sentinel_login.user = value;
    } else if (name == "sentinel_password") {
      address.sentinel_login.password = value;
    } else {
      return false;
    }
  }
  return true;
}

bool read_path(std::string_view path, bool has_sentinels, RedisAddress& address) {
  auto segments = text::split(path, '/');
  std::erase(segments, "");
  if (has_sentinels) {
    if (segments.empty()) return false;
    address.primary = segments.front();
    segments.erase(segments.begin());
  }
  const auto database = segments.empty() ? 0 : text::parse_unsigned(segments.front());
  address.database = database.value_or(0);
  return database && segments.size() <= 1;
}

}  // namespace

std::optional<RedisAddress> RedisAddress::parse(std::string_view dsn) {
  const auto scheme_end = dsn.find("://");
  if (scheme_end == std::string_view::npos || text::contains(dsn, "#")) return std::nullopt;
  const std::string scheme = text::lower(dsn.substr(0, scheme_end));
  if (!text::is_among(scheme, {"redis", "rediss", "redis+sentinel", "rediss+sentinel"})) return std::nullopt;
  const bool has_sentinels = scheme.ends_with("sentinel");

  // A URL has one host, so each is read with all that stands around the list.
  const auto end = std::min(dsn.size(), dsn.find_first_of("/?", scheme_end + 3));
  const auto at = dsn.substr(0, end).rfind('@');
  const auto begin = at == std::string_view::npos ? scheme_end + 3 : at + 1;
  RedisAddress address;
  std::optional<Url> url;
  for (const std::string_view host : text::split(dsn.substr(begin, end - begin), ',')) {
    url = Url::parse(fmt::format("{}{}{}", dsn.substr(0, begin), text::trim(host), dsn.substr(end)));
    if (!url) return std::nullopt;
    if (address.hosts.empty()) address.origin = url->origin();
    address.hosts.push_back({url->host, url->written_port.value_or(has_sentinels ? 26379 : 6379)});
  }
  if (!url) return std::nullopt;
  // With one word before the @, that word is the password, as redis-cli has it.
  address.login = url->password.empty() ? Login{"", url->user} : Login{url->user, url->password};
  const auto query =
      std::string_view(url->target).substr(std::min(url->target.size(), url->path().size() + 1));
  if (!read_path(url->path(), has_sentinels, address) || !read_query(query, address)) return std::nullopt;
  if (address.sentinel_login.password.empty()) address.sentinel_login = address.login;
  return address;
}

}  // namespace callgate::store
