#include "redis_sentinels.h"

#include <fmt/format.h>

#include <set>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"

namespace callgate::store::redis {

Sentinels::Sentinels(net::Loop& loop, const RedisAddress& address, Duration timeout, OnPrimary on_primary,
                     OnFailure on_failure)
    : loop_(loop),
      address_(address),
      timeout_(timeout),
      on_primary_(std::move(on_primary)),
      on_failure_(std::move(on_failure)),
      nodes_(address.hosts, timeout) {}

void Sentinels::ask() {
  if (!stream_) {
    connect();
    return;
  }
  stream_->write(encode({"SENTINEL", "get-master-addr-by-name", address_.primary}));
  deadline_.set(timeout_);
}

void Sentinels::connect() {
  attempt_ =
      dialer_.emplace(loop_, nodes_.current()).dial([this](net::StreamPtr stream, std::string_view error) {
        if (!stream) {
          fail(error);
          return;
        }
        stream_ = std::move(stream);
        stream_->start(*this);
        replies_ = {};
        logins_unanswered_ = 0;
        // A sentinel often has the servers' password and none of their users. A failed AUTH undoes no other.
        for (const std::string& user : std::set<std::string>{"", address_.sentinel_login.user}) {
          if (address_.sentinel_login.password.empty()) break;
          stream_->write(encode_login({user, address_.sentinel_login.password}));
          ++logins_unanswered_;
        }
        ask();
      });
}

void Sentinels::on_data(std::string_view bytes) {
  replies_.feed(bytes);
  try {
    while (const auto reply = replies_.next()) on_reply(*reply);
  } catch (const std::runtime_error& error) {
    fail(error.what());
  }
}

void Sentinels::on_reply(const Reply& reply) {
  // Sentinels often have no password where the servers do. One that has a password refuses the question too.
  if (logins_unanswered_ > 0) {
    --logins_unanswered_;
    return;
  }
  if (reply.failed_with("NOAUTH"))
    throw std::runtime_error(
        "it wants another password; give it as ?sentinel_password=… in --state-dsn, with escapes such as "
        "%2B");
  if (reply.error) throw std::runtime_error(*reply.error);
  const auto port = reply.words.size() == 2 ? text::parse_unsigned(reply.words[1]) : std::nullopt;
  if (!port)
    throw std::runtime_error(fmt::format("it knows no primary called {}; check the name in --state-dsn",
                                         text::quote(address_.primary)));
  nodes_.note_success();
  deadline_.cancel();
  next_.set(kInterval);
  on_primary_(reply.words[0], static_cast<std::uint16_t>(*port));
}

void Sentinels::on_closed(std::string_view error) {
  fail(error.empty() ? "it closed the connection" : error);
}

void Sentinels::fail(std::string_view cause) {
  const std::string error = fmt::format("the sentinel at {}: {}", nodes_.current_name(), cause);
  stream_.reset();
  deadline_.cancel();
  const bool has_another = nodes_.pass_over();
  next_.set(has_another ? Duration() : kInterval);
  if (!has_another) on_failure_(error);
}

}  // namespace callgate::store::redis
