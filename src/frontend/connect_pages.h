#pragma once

#include <functional>
#include <memory>
#include <string>

#include "callgate/accounts/connecting.h"
#include "callgate/frontend/site.h"
#include "callgate/net/http_server.h"

namespace callgate::frontend {

/// One request for the pages on which a person connects an account, or disconnects it.
class ConnectPages {
 public:
  /// A form must have room for a token.
  static constexpr std::size_t kLargestForm = 32 * kKiB;

  static bool serves(const Site& site, std::string_view path);

  ConnectPages(const Site& site, net::HttpResponder& responder, std::string address)
      : site_(site), portal_(site.portal), responder_(responder), address_(std::move(address)) {}
  ~ConnectPages();

  void on_head(const net::HttpHead& head);
  void on_request(const net::HttpHead& head, std::string_view body);

 private:
  using Work = std::function<accounts::Step(const accounts::Connecting&)>;

  void ask_who(const accounts::Intent& intent);
  void check_token(const accounts::Intent& intent, const std::string& token);
  void run(Work work);
  void send(const accounts::Step& step, std::string_view forms = {});
  [[nodiscard]] std::string cookie_name() const;
  [[nodiscard]] bool is_secure() const { return portal_->public_url.starts_with("https"); }

  const Site& site_;
  std::shared_ptr<const accounts::Portal> portal_;
  net::HttpResponder& responder_;
  std::string address_;
  std::uint64_t job_ = 0;
  net::Lifetime lifetime_;
};

}  // namespace callgate::frontend
