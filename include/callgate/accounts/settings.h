#pragma once

#include <memory>
#include <optional>
#include <string>

#include "callgate/base/cipher.h"
#include "callgate/net/egress.h"
#include "callgate/oauth/sign_in.h"

/// Servers at which each caller acts as itself.
namespace callgate::accounts {

inline constexpr std::string_view kConnectPath = "/connect/";
inline constexpr std::string_view kReturnPath = "/connected";

/// What a caller's own token is exchanged for (RFC 8693). Either may be empty.
struct Exchange {
  std::string audience;
  std::string resource;
};

struct Settings {
  std::string server;
  Url url;
  oauth::LoginOptions login;
  net::Egress egress;
  /// Without it, each caller connects an account in a browser.
  std::optional<Exchange> exchange;

  /// The running service fills in these two.
  std::string public_url;
  std::shared_ptr<const crypto::Cipher> cipher;

  /// Where a caller disconnects.
  [[nodiscard]] std::string page() const { return public_url + std::string(kConnectPath) + server; }
  /// It says whom a link is for. It is no secret, as whoever opens the link must prove who they are.
  [[nodiscard]] std::string tag_of(const std::string& caller_id) const {
    return cipher->tag(server + " " + caller_id);
  }
  [[nodiscard]] std::string link_for(const std::string& caller_id) const {
    return page() + "?for=" + tag_of(caller_id);
  }
};

}  // namespace callgate::accounts
