#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "callgate/net/http_client.h"
#include "callgate/tracing/settings.h"

namespace callgate::tracing {

/// Sends spans to a collector from a thread of its own, one batch at a time. No call waits for it.
class Exporter final : net::HttpClient::Receiver {
 public:
  static constexpr int kMostAttempts = 5;
  /// It doubles with each attempt.
  static constexpr Duration kFirstRetry{500};
  static constexpr std::chrono::seconds kLongestRetry{30};
  /// How long the end of the process waits for the last spans.
  static constexpr std::chrono::seconds kLongestFlush{1};

  explicit Exporter(Settings settings);
  ~Exporter();

  [[nodiscard]] const Sampler& sampler() const { return settings_.sampler; }
  /// Any thread may call it. The span is dropped if the queue is full.
  void add(std::string_view span);

  [[nodiscard]] std::size_t exported() const { return exported_; }
  [[nodiscard]] std::size_t dropped() const { return dropped_; }

 private:
  struct Batch {
    std::string spans;
    std::size_t count = 0;
  };

  void on_tick();
  void send_next();
  void attempt();
  void on_response(net::HttpHead& head) override;
  void on_body(std::string_view piece, bool last) override;
  void on_error(std::string_view error, bool sent) override;
  void end_attempt(const std::string& error, bool may_retry);

  const Settings settings_;
  std::mutex mutex_;
  std::deque<Batch> queue_;
  std::size_t queued_ = 0;
  std::atomic<std::size_t> exported_{0};
  std::atomic<std::size_t> dropped_{0};

  // The rest is for its own thread.
  net::Loop loop_;
  net::HttpClient client_;
  Buffer head_;
  std::string body_;
  /// The spans in `body_`, or 0 while it is idle.
  std::size_t sending_ = 0;
  int attempts_ = 0;
  int status_ = 0;
  std::string answer_;
  Duration asked_wait_{};
  net::FlowPtr flow_;
  /// A batch that is not full may go.
  bool is_due_ = false;
  bool is_stopping_ = false;
  bool has_warned_ = false;
  net::Timer tick_{loop_, [this] { on_tick(); }};
  net::Timer retry_{loop_, [this] { attempt(); }};
  net::Timer timeout_{
      loop_, [this] { end_attempt("no answer within " + format_duration(settings_.timeout), true); }};
  net::Timer last_moment_{loop_, [this] { loop_.stop(); }};
  std::thread thread_;
};

}  // namespace callgate::tracing
