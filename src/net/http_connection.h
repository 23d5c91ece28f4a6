#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/net/http_server.h"

namespace callgate::net {

/// One client's connection: reads whole requests within the limits, and frames the answers.
class HttpConnection final : Stream::Handler, HttpResponder {
 public:
  HttpConnection(HttpServer& server, StreamPtr stream, std::string peer);
  ~HttpConnection();

  void close_if_idle();
  void evict();

 private:
  enum class State : std::uint8_t { idle, head, body, suspended, answering, lingering, closed };

  void on_data(std::string_view bytes) override;
  void on_closed(std::string_view error) override;
  void on_drained() override;

  void begin(int status, std::string_view fields, std::optional<std::size_t> length) override;
  void write(std::string_view bytes) override;
  void finish() override;
  void abort() override;
  void suspend() override;
  void read_on() override;
  void vouch(Budget::Owner owner) override;
  void close_after_answer() override { keep_alive_ = false; }
  [[nodiscard]] bool congested() const override { return stream_ && stream_->congested(); }
  [[nodiscard]] const std::string& peer() const override { return peer_; }

  void stop_being_evictable();
  void parse(std::string_view& input);
  void on_head();
  void begin_body();
  void on_body(std::string_view piece);
  [[gnu::cold]] void refuse(const HttpFault& fault);
  void refuse_large_body();
  void await_request();
  void linger();
  void on_timeout();
  void proceed();

  HttpServer& server_;
  const HttpLimits& limits_;
  StreamPtr stream_;
  std::string peer_;
  HttpParser parser_;
  Backlog backlog_;
  std::string body_;
  Lease lease_;
  Lease unsent_;
  Account account_;
  EvictionEntry eviction_entry_{.connection = this};
  State state_ = State::head;

  bool keep_alive_ = false;
  bool chunked_ = false;
  bool bodiless_ = false;
  bool answered_ = false;
  bool watching_ = false;
  Clock::time_point body_began_;
  std::uint64_t written_at_last_check_ = 0;
  Timer timer_;
  Deferred proceed_;
  std::unique_ptr<HttpHandler> handler_;
};

}  // namespace callgate::net
