#pragma once

#include <list>

#include "callgate/base/url.h"
#include "callgate/net/http_client.h"
#include "callgate/store/operations.h"

namespace callgate::approval {

struct WebhookSettings {
  Url url;
  /// The signing key, decoded. Without one, nothing is signed.
  std::string key;
  bool for_slack = false;
  net::Destination destination;
  /// The console's URL, or empty.
  std::string console;
};

/// `v1,` and the MAC, as Standard Webhooks specifies.
std::string sign_webhook(std::string_view key, std::string_view id, std::int64_t seconds,
                         std::string_view body);

/// Announces requests to a URL, and tries again while they live. No call waits for it.
class Webhook {
 public:
  static constexpr std::size_t kMostUndelivered = 256;
  static constexpr std::chrono::seconds kTimeout{15};
  static constexpr std::chrono::seconds kFirstRetry{1};
  static constexpr std::chrono::minutes kLongestRetry{5};

  Webhook(net::Loop& loop, WebhookSettings settings);
  ~Webhook();

  void announce(const store::Approval& request);
  /// Whether an attempt is under way.
  [[nodiscard]] bool busy() const;

 private:
  class Delivery;

  net::Loop& loop_;
  WebhookSettings settings_;
  net::HttpClient client_;
  std::list<Delivery> deliveries_;
};

}  // namespace callgate::approval
