#include "cross_thread.h"

#include <atomic>

namespace callgate::upstream {
namespace {

/// An exchange between two threads. It is a flow on the near one and a sink on the far one.
class CrossThreadExchange final : public net::Flow,
                                  public std::enable_shared_from_this<CrossThreadExchange>,
                                  gate::UpstreamSink {
 public:
  /// With this much on its way, the far side waits, whether or not the near one has asked yet.
  static constexpr std::size_t kMostUnderWay = kMiB;

  CrossThreadExchange(net::Mailbox near, net::Mailbox far, gate::UpstreamSink& sink)
      : near_(std::move(near)), far_(std::move(far)), sink_(&sink) {}

  void start(gate::Upstream& upstream, gate::Judged judged) {
    far_.post(
        [self = shared_from_this(), &upstream, judged = std::make_shared<gate::Judged>(std::move(judged))] {
          self->flow_ = upstream.send(std::move(*judged), *self);
        });
  }

  void pause() override {
    if (!paused_.exchange(true)) regulate_soon();
  }
  void resume() override {
    if (paused_.exchange(false)) regulate_soon();
  }
  void cancel() override {
    sink_ = nullptr;
    far_.post([self = shared_from_this()] { self->flow_.reset(); });
  }

 private:
  void regulate_soon() {
    far_.post([self = shared_from_this()] { self->regulate(); });
  }

  void regulate() {
    if (paused_ || under_way_ > kMostUnderWay) {
      flow_.pause();
    } else {
      flow_.resume();
    }
  }

  template <typename Step>
  void tell(std::size_t size, Step step) {
    if (under_way_.fetch_add(size) + size > kMostUnderWay) regulate();
    near_.post([self = shared_from_this(), size, step = std::move(step)] {
      if (self->sink_ != nullptr) step(*self->sink_);
      const std::size_t before = self->under_way_.fetch_sub(size);
      if (before > kMostUnderWay && before - size <= kMostUnderWay) self->regulate_soon();
    });
  }

  void on_head(gate::ReplyHead head) override {
    tell(0, [head = std::move(head)](gate::UpstreamSink& sink) { sink.on_head(head); });
  }
  void on_piece(std::string_view piece) override {
    tell(piece.size(), [piece = std::string(piece)](gate::UpstreamSink& sink) { sink.on_piece(piece); });
  }
  void on_message(std::string_view rest, const mcp::EventFields& fields) override {
    tell(rest.size(),
         [rest = std::string(rest), fields](gate::UpstreamSink& sink) { sink.on_message(rest, fields); });
  }
  void on_comment(std::string_view comment) override {
    tell(0, [comment = std::string(comment)](gate::UpstreamSink& sink) { sink.on_comment(comment); });
  }
  void on_end() override {
    tell(0, [](gate::UpstreamSink& sink) { sink.on_end(); });
  }
  void on_failure(const gate::Failure& failure) override {
    tell(0, [failure](gate::UpstreamSink& sink) { sink.on_failure(failure); });
  }

  net::Mailbox near_;
  net::Mailbox far_;
  gate::UpstreamSink* sink_;  ///< the near thread's
  net::FlowPtr flow_;         ///< the far thread's
  std::atomic<bool> paused_{false};
  std::atomic<std::size_t> under_way_{0};
};

}  // namespace

net::FlowPtr CrossThreadUpstream::send(gate::Judged&& judged, gate::UpstreamSink& sink) {
  if (&here_ == &home_) return upstream_.send(std::move(judged), sink);
  auto exchange = std::make_shared<CrossThreadExchange>(here_.mailbox(), home_.mailbox(), sink);
  exchange->start(upstream_, std::move(judged));
  return net::FlowPtr(std::move(exchange));
}

}  // namespace callgate::upstream
