#include "callgate/gate/cross_thread.h"

#include <atomic>

namespace callgate::gate {
namespace {

/// An exchange between two threads. It is a flow on the near one and a sink on the far one.
class CrossThreadExchange final : public net::Flow,
                                  public std::enable_shared_from_this<CrossThreadExchange>,
                                  UpstreamSink {
 public:
  /// With this much on its way, the far side waits, whether or not the near one has asked yet.
  static constexpr std::size_t kMostUnderWay = kMiB;

  CrossThreadExchange(net::Loop& near, net::Loop& far, ReplySink& sink)
      : near_(near), far_(far), near_mailbox_(near.mailbox()), far_mailbox_(far.mailbox()), sink_(&sink) {}

  void start(StartExchange start) {
    near_.send(far_mailbox_,
               [self = shared_from_this(), start = std::move(start)] { self->flow_ = start(*self); });
  }

  void pause() override {
    if (!paused_.exchange(true)) regulate_soon();
  }
  void resume() override {
    if (paused_.exchange(false)) regulate_soon();
  }
  void cancel() override {
    sink_ = nullptr;
    near_.send(far_mailbox_, [self = shared_from_this()] { self->flow_.reset(); });
  }

 private:
  void regulate_soon() {
    near_.send(far_mailbox_, [self = shared_from_this()] { self->regulate(); });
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
    far_.send(near_mailbox_, [self = shared_from_this(), size, step = std::move(step)] {
      if (self->sink_ != nullptr) step(*self->sink_);
      const std::size_t before = self->under_way_.fetch_sub(size);
      if (before > kMostUnderWay && before - size <= kMostUnderWay) self->regulate_soon();
    });
  }

  void on_head(ReplyHead head) override {
    tell(0, [head = std::move(head)](ReplySink& sink) { sink.on_head(head); });
  }
  void on_piece(std::string_view piece) override {
    tell(piece.size(), [piece = std::string(piece)](ReplySink& sink) { sink.on_piece(piece); });
  }
  void on_message(std::string_view rest, const mcp::EventFields& fields) override {
    tell(rest.size(), [rest = std::string(rest), fields](ReplySink& sink) { sink.on_message(rest, fields); });
  }
  void on_comment(std::string_view comment) override {
    tell(0, [comment = std::string(comment)](ReplySink& sink) { sink.on_comment(comment); });
  }
  void on_end() override {
    tell(0, [](ReplySink& sink) { sink.on_end(); });
  }
  void on_failure(const Failure& failure) override {
    tell(0, [failure](ReplySink& sink) { dynamic_cast<UpstreamSink&>(sink).on_failure(failure); });
  }

  /// Each is used on its own thread alone, and reached from the other by its mailbox.
  net::Loop& near_;
  net::Loop& far_;
  net::Mailbox near_mailbox_;
  net::Mailbox far_mailbox_;
  ReplySink* sink_;    ///< the near thread's
  net::FlowPtr flow_;  ///< the far thread's
  std::atomic<bool> paused_{false};
  std::atomic<std::size_t> under_way_{0};
};

}  // namespace

net::FlowPtr cross_thread(net::Loop& near, net::Loop& far, ReplySink& sink, StartExchange start) {
  auto exchange = std::make_shared<CrossThreadExchange>(near, far, sink);
  exchange->start(std::move(start));
  return net::FlowPtr(std::move(exchange));
}

}  // namespace callgate::gate
