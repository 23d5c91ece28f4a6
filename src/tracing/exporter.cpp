#include "callgate/tracing/exporter.h"

#include <fmt/format.h>

#include "callgate/os/log.h"
#include "otlp.h"

namespace callgate::tracing {

Exporter::Exporter(Settings settings)
    : settings_(std::move(settings)), client_(loop_, settings_.destination) {
  log::info("sending traces to {}", settings_.url.origin());
  loop_.post([this] { on_tick(); });
  thread_ = std::thread([this] { loop_.run(); });
}

Exporter::~Exporter() {
  loop_.post([this] {
    is_stopping_ = true;
    last_moment_.set(kLongestFlush);
    send_next();
  });
  thread_.join();
}

void Exporter::add(std::string_view span) {
  const std::scoped_lock lock(mutex_);
  if (queued_ == settings_.most_queued) {
    ++dropped_;
    return;
  }
  if (queue_.empty() || queue_.back().count == settings_.largest_batch) queue_.emplace_back();
  append_span(queue_.back().spans, span);
  ++queued_;
  if (++queue_.back().count == settings_.largest_batch) loop_.post([this] { send_next(); });
}

void Exporter::on_tick() {
  is_due_ = true;
  tick_.set(settings_.delay);
  send_next();
}

void Exporter::send_next() {
  if (sending_ > 0) return;
  Batch batch;
  if (const std::scoped_lock lock(mutex_);
      !queue_.empty() && (is_due_ || is_stopping_ || queue_.front().count == settings_.largest_batch)) {
    batch = std::move(queue_.front());
    queue_.pop_front();
    queued_ -= batch.count;
  }
  if (batch.count < settings_.largest_batch) is_due_ = false;
  if (batch.count == 0) {
    if (is_stopping_) loop_.stop();
    return;
  }
  sending_ = batch.count;
  body_ = export_request(settings_.resource, batch.spans);
  head_.clear();
  append(head_, "POST ", settings_.url.target, " HTTP/1.1\r\nHost: ", settings_.url.authority(),
         "\r\nUser-Agent: callgate\r\nContent-Type: application/x-protobuf\r\nContent-Length: ",
         std::to_string(body_.size()), "\r\n");
  for (const auto [name, value] : settings_.headers) append_field(head_, name, value);
  append(head_, "\r\n");
  attempts_ = 0;
  attempt();
}

void Exporter::attempt() {
  ++attempts_;
  answer_.clear();
  asked_wait_ = {};
  timeout_.set(settings_.timeout);
  flow_ = client_.send(view(head_), body_, *this);
}

void Exporter::on_response(net::HttpHead& head) {
  status_ = head.status;
  asked_wait_ = net::retry_after(head.headers, kLongestRetry);
}

void Exporter::on_body(std::string_view piece, bool last) {
  constexpr std::size_t kLongestRead = 64 * kKiB;
  answer_ += piece.substr(0, kLongestRead - answer_.size());
  if (last)
    end_attempt(status_ / 100 == 2 ? "" : fmt::format("it answered HTTP {}", status_),
                status_ == 429 || (status_ >= 502 && status_ <= 504));
}

void Exporter::on_error(std::string_view error, bool /*sent*/) {
  end_attempt(std::string(error), true);
}

void Exporter::end_attempt(const std::string& error, bool may_retry) {
  flow_.reset();
  timeout_.cancel();
  if (!std::exchange(has_warned_, !error.empty()) && !error.empty())
    log::warn("the collector at {} does not take spans: {}", settings_.url.origin(), error);
  if (may_retry && attempts_ < kMostAttempts && !is_stopping_) {
    retry_.set(std::max(asked_wait_, kFirstRetry * (1 << (attempts_ - 1))));
    return;
  }
  const std::size_t lost = error.empty() ? std::min(sending_, rejected_in(answer_)) : sending_;
  dropped_ += lost;
  exported_ += std::exchange(sending_, 0) - lost;
  loop_.post([this] { send_next(); });
}

}  // namespace callgate::tracing
