#pragma once

#include <functional>
#include <string>

#include "redis_nodes.h"
#include "redis_protocol.h"

namespace callgate::store::redis {

/// Keeps asking which server is the primary, since one that has been replaced goes on taking writes for some
/// seconds. It stays with one sentinel while that answers.
class Sentinels final : net::Stream::Handler {
 public:
  static constexpr Duration kInterval{200};

  /// It is told of each answer.
  using OnPrimary = std::function<void(const std::string& host, std::uint16_t port)>;
  /// It is told whenever all have failed in turn.
  using OnFailure = std::function<void(const std::string& error)>;

  /// `address` must outlive it.
  Sentinels(net::Loop& loop, const RedisAddress& address, Duration timeout, OnPrimary on_primary,
            OnFailure on_failure);

  void start() { ask(); }

 private:
  void ask();
  void connect();
  void on_data(std::string_view bytes) override;
  void on_reply(const Reply& reply);
  void on_closed(std::string_view error) override;
  void fail(std::string_view cause);

  net::Loop& loop_;
  const RedisAddress& address_;
  Duration timeout_;
  OnPrimary on_primary_;
  OnFailure on_failure_;
  Nodes nodes_;
  std::optional<net::Dialer> dialer_;
  std::shared_ptr<net::Dialer::Attempt> attempt_;
  net::StreamPtr stream_;
  ReplyReader replies_;
  int logins_unanswered_ = 0;
  net::Timer next_{loop_, [this] { ask(); }};
  net::Timer deadline_{loop_, [this] { fail("no answer within " + format_duration(timeout_)); }};
};

}  // namespace callgate::store::redis
