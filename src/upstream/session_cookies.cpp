#include "callgate/upstream/session_cookies.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate::upstream {
namespace {

/// Other attributes are left aside, since a session has one URL and seldom outlasts a cookie.
void take_cookie(std::string_view line, std::map<std::string, std::string>& cookies) {
  const auto parts = text::split(line, ';');
  const auto equals = parts.front().find('=');
  if (equals == std::string_view::npos) return;
  const std::string name(text::trim(parts.front().substr(0, equals)));
  const auto value = text::trim(parts.front().substr(equals + 1));
  const bool is_removal = value.empty() || std::ranges::any_of(parts, [](std::string_view part) {
                            return text::iequals(text::trim(part), "max-age=0") ||
                                   text::istarts_with(text::trim(part), "max-age=-");
                          });
  cookies.erase(name);
  std::size_t size = parts.front().size();
  for (const auto& [each, its_value] : cookies) size += each.size() + its_value.size() + 3;
  if (!is_removal && size <= SessionCookies::kMostBytes) cookies.emplace(name, value);
}

}  // namespace

void SessionCookies::note(const std::string& session, const Headers& headers) {
  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = by_session_.try_emplace(session);
  if (is_new) found->second = jars_.insert(jars_.begin(), {session});
  for (const auto [name, value] : headers) {
    if (text::iequals(name, "Set-Cookie")) take_cookie(value, found->second->cookies);
  }
  has_any_ = true;
  if (jars_.size() <= kMostSessions) return;
  by_session_.erase(jars_.back().session);
  jars_.pop_back();
}

std::string SessionCookies::header_for(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_session_.find(session);
  if (found == by_session_.end()) return {};
  jars_.splice(jars_.begin(), jars_, found->second);
  std::string header;
  for (const auto& [name, value] : found->second->cookies)
    header += fmt::format("{}{}={}", header.empty() ? "" : "; ", name, value);
  return header;
}

void SessionCookies::forget(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_session_.extract(session)) jars_.erase(found.mapped());
}

}  // namespace callgate::upstream
