#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/identity/caller.h"

namespace callgate::identity {

struct Session {
  /// Random, and made by callgate, so no server or client can make two sessions one or one session two.
  std::string nonce;
  /// The id that the server knows it by.
  std::string upstream;
  /// Its client said that it can put a form before its user.
  bool can_elicit = false;
};

/// Makes and checks the session ids that clients see: `v1.NONCE.UPSTREAM.TRAITS.MAC`, each part in hex.
/// The MAC also covers the server's name and the caller, so an id needs no look-up and serves no one else.
class SessionIds {
 public:
  static constexpr std::size_t kMaxUpstreamId = 2048;

  /// The first key signs, and any of them is accepted.
  SessionIds(std::vector<std::string> keys, std::string server)
      : keys_(std::move(keys)), server_(std::move(server)) {}

  [[nodiscard]] std::string mint(std::string_view upstream, const Caller& caller,
                                 bool can_elicit = false) const;
  [[nodiscard]] std::optional<Session> open(std::string_view id, const Caller& caller) const;

  /// `word` with a MAC that is good for this session and caller alone; and back again.
  [[nodiscard]] std::string vouch(std::string_view word, std::string_view nonce, const Caller& caller) const;
  [[nodiscard]] std::optional<std::string> vouched(std::string_view token, std::string_view nonce,
                                                   const Caller& caller) const;

 private:
  [[nodiscard]] bool is_signed(std::string_view payload, std::string_view mac, const Caller& caller) const;
  [[nodiscard]] std::string sign(std::string_view key, std::string_view payload, const Caller& caller) const;

  std::vector<std::string> keys_;
  std::string server_;
};

}  // namespace callgate::identity
