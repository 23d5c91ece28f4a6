#pragma once

#include <map>
#include <memory>
#include <utility>

#include "callgate/upstream/server.h"

namespace callgate::upstream {

/// Stands before a server whose config depends on the caller, and fills it in.
class CredentialProvider final : public gate::Upstream {
 public:
  /// So a changed or removed file takes hold within this time, and a busy caller costs few reads.
  static constexpr Duration kKeptFor{500};

  CredentialProvider(net::Loop& loop, const Settings& settings, std::unique_ptr<gate::Upstream> inner)
      : mailbox_(loop.mailbox()),
        settings_(settings),
        inner_(std::move(inner)),
        forget_(loop, [this] { credentials_by_caller_.clear(); }) {}

  [[nodiscard]] gate::CredentialsPtr credentials_for(const identity::CallerPtr& caller) override;
  void fetch_credentials(const identity::CallerPtr& caller,
                         const std::function<void(gate::CredentialsPtr)>& done) override;
  [[nodiscard]] std::string link_for(const identity::Caller& caller) const override;

  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override {
    return inner_->send(std::move(judged), sink);
  }
  [[nodiscard]] bool takes_equal_ids() const override { return inner_->takes_equal_ids(); }
  [[nodiscard]] bool reads_mirror() const override { return inner_->reads_mirror(); }

 private:
  gate::CredentialsPtr with_token(const identity::CallerPtr& caller, accounts::TokenPtr token);

  net::Mailbox mailbox_;
  const Settings& settings_;
  std::unique_ptr<gate::Upstream> inner_;
  std::map<identity::CallerPtr, gate::CredentialsPtr> credentials_by_caller_;
  net::Timer forget_;
  net::Lifetime lifetime_;
};

}  // namespace callgate::upstream
