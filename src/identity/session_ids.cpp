#include "callgate/identity/session_ids.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate::identity {
namespace {

constexpr std::size_t kNonceSize = 12;
constexpr std::size_t kMacSize = 16;

}  // namespace

std::string SessionIds::sign(std::string_view key, std::string_view payload, const Caller& caller) const {
  const auto signed_text =
      fmt::format("{}:{}{}:{}{}", server_.size(), server_, caller.id.size(), caller.id, payload);
  return crypto::to_hex(crypto::hmac_sha256(key, signed_text).substr(0, kMacSize));
}

bool SessionIds::is_signed(std::string_view payload, std::string_view mac, const Caller& caller) const {
  return std::ranges::any_of(
      keys_, [&](const std::string& key) { return crypto::equal_secrets(mac, sign(key, payload, caller)); });
}

std::string SessionIds::vouch(std::string_view word, std::string_view nonce, const Caller& caller) const {
  return fmt::format("{}.{}", word, sign(keys_.front(), fmt::format("word.{}.{}", nonce, word), caller));
}

std::optional<std::string> SessionIds::vouched(std::string_view token, std::string_view nonce,
                                               const Caller& caller) const {
  const auto dot = token.rfind('.');
  const auto word = token.substr(0, dot);
  if (dot == std::string_view::npos ||
      !is_signed(fmt::format("word.{}.{}", nonce, word), token.substr(dot + 1), caller))
    return std::nullopt;
  return std::string(word);
}

std::string SessionIds::mint(std::string_view upstream, const Caller& caller, bool can_elicit) const {
  const auto payload = fmt::format("v1.{}.{}.{:d}", crypto::to_hex(crypto::random_bytes(kNonceSize)),
                                   crypto::to_hex(upstream), can_elicit);
  return payload + "." + sign(keys_.front(), payload, caller);
}

std::optional<Session> SessionIds::open(std::string_view id, const Caller& caller) const {
  const auto dot = id.rfind('.');
  if (dot == std::string_view::npos || !is_signed(id.substr(0, dot), id.substr(dot + 1), caller))
    return std::nullopt;
  const auto parts = text::split(id, '.');
  auto upstream = parts.size() == 5 && parts[0] == "v1" ? crypto::from_hex(parts[2]) : std::nullopt;
  if (!upstream) return std::nullopt;
  return Session{std::string(parts[1]), std::move(*upstream), parts[3] == "1"};
}

}  // namespace callgate::identity
