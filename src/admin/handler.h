#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "callgate/net/http_server.h"
#include "context.h"
#include "request.h"

namespace callgate::admin {

/// One connection to the admin listener. What may block runs on a thread of its own, never on a loop that
/// relays calls.
class Handler final : public net::HttpHandler {
 public:
  /// How long, and how often, a request that waits for news looks for some.
  static constexpr std::chrono::seconds kLongestWait{20};
  static constexpr Duration kPollInterval{300};
  /// Of the one body that is read before anybody is known.
  static constexpr std::size_t kLargestSignIn = 8 * kKiB;

  Handler(AdminContext& context, net::HttpResponder& responder) : context_(context), responder_(responder) {}
  ~Handler() override { abandoned_.request_stop(); }

  [[nodiscard]] bool authenticates() const override { return true; }
  void on_head(const net::HttpHead& head) override;
  void on_request(net::HttpHead& head, std::string body, Lease lease) override;
  void on_fault(const net::HttpFault& fault) override;

 private:
  struct Answer {
    int status = 200;
    std::string fields;
    std::string body;
    std::string_view failure;
  };

  /// Turns what `work` throws into an answer.
  static Answer attempt(const std::function<std::string()>& work);

  void route(const net::HttpHead& head);
  void admit(const net::HttpHead& head);
  void start();
  void open_servers();
  void run_on_pool();
  void on_done(Answer answer);
  void send(const Answer& answer);

  AdminContext& context_;
  net::HttpResponder& responder_;
  const net::HttpHead* head_ = nullptr;
  std::string address_;
  /// Null for the metrics.
  std::shared_ptr<Request> request_;
  Lease lease_;
  net::Clock::time_point waits_until_;
  net::Timer look_again_{context_.loop, [this] { start(); }};
  std::stop_source abandoned_;
  net::Lifetime lifetime_;
};

}  // namespace callgate::admin
