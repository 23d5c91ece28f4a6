#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "callgate/base/budget.h"
#include "callgate/identity/caller.h"
#include "callgate/net/flow.h"
#include "callgate/net/loop.h"
#include "callgate/router/messages.h"

namespace callgate::router {

/// The questions that a server may have open on one call.
inline constexpr std::size_t kMostQuestions = 64;

/// The headers that every server is passed, and that are no credentials.
inline constexpr std::array<std::string_view, 4> kCommonHeaders{"User-Agent", "traceparent", "tracestate",
                                                                "baggage"};

/// Whose request it is.
struct Sender {
  identity::CallerPtr caller;
  Headers headers;
  std::string address;
};

/// A client's request, or one of callgate's own in its name.
struct Call : Message {
  std::shared_ptr<const Sender> sender;
  Lease lease;  ///< covers `params`
  /// The sender's `Mcp-Param-*` headers are those of this very call.
  bool has_mirror = false;
  /// The client is told where it could resume the reply's stream, and does that itself.
  bool client_resumes = false;
  /// Unless empty, the call has been sent before, and its stream goes on after this event of the server's.
  std::string resumes_from;
};

/// Receives the reply to a call, in whole messages.
class Receiver {
 public:
  /// A notification or a question.
  virtual void on_message(Message message) = 0;
  /// The reply has become a stream.
  virtual void on_stream() {}
  virtual void on_keep_alive() {}
  /// The stream can be resumed after what has come so far. `retry` is in milliseconds, or empty.
  virtual void on_position(const std::string& /*event*/, const std::string& /*retry*/) {}
  /// The last call.
  virtual void on_response(Response response) = 0;

 protected:
  ~Receiver() = default;
};

/// One step on a call's way. Unless it says otherwise, it passes on what the next step gives it.
class Stage : public net::Flow, public Receiver, public std::enable_shared_from_this<Stage> {
 public:
  Stage() = default;
  explicit Stage(Receiver& receiver) : receiver_(&receiver) {}

  void pause() override {
    is_paused_ = true;
    next_.pause();
  }
  void resume() override {
    is_paused_ = false;
    next_.resume();
  }
  void cancel() override {
    receiver_ = nullptr;
    next_.reset();
  }

  void on_message(Message message) override {
    if (is_open()) receiver_->on_message(std::move(message));
  }
  void on_keep_alive() override {
    if (is_open()) receiver_->on_keep_alive();
  }
  void on_position(const std::string& event, const std::string& retry) override {
    if (is_open()) receiver_->on_position(event, retry);
  }
  void on_response(Response response) override { respond(std::move(response)); }

 protected:
  [[nodiscard]] bool is_open() const { return receiver_ != nullptr; }
  [[nodiscard]] bool is_paused() const { return is_paused_; }

  void follow(net::FlowPtr next) {
    next_ = std::move(next);
    if (is_paused_) next_.pause();
  }
  /// The receiver may destroy this stage.
  void respond(Response response) {
    const auto alive = shared_from_this();
    next_.reset();
    if (is_open()) std::exchange(receiver_, nullptr)->on_response(std::move(response));
  }

 private:
  Receiver* receiver_ = nullptr;
  net::FlowPtr next_;
  bool is_paused_ = false;
};

/// Makes a stage, and starts it once it can be kept alive.
template <typename AnyStage, typename... Parts>
net::FlowPtr start(Parts&&... parts) {
  auto stage = std::make_shared<AnyStage>(std::forward<Parts>(parts)...);
  stage->start();
  return net::FlowPtr(std::move(stage));
}

/// Waits in a list for a value, and is woken later in the turn, so that whoever has the value is not
/// re-entered.
template <typename Value>
class Waiter : public Linked<Waiter<Value>> {
 public:
  Waiter(net::Loop& loop, net::Task on_woken) : wake_(loop, std::move(on_woken)) {}

  void wake(Value given) {
    value = std::move(given);
    this->unlink();
    wake_.schedule();
  }
  void cancel() {
    this->unlink();
    wake_.cancel();
  }

  Value value;

 private:
  net::Deferred wake_;
};

template <typename Value>
void wake_all(List<Waiter<Value>>& waiters, const Value& value) {
  while (!waiters.empty()) waiters.front().wake(value);
}

/// Waits ever longer between attempts that fail.
class BackOff {
 public:
  Duration next() {
    constexpr Duration kFirst{250};
    constexpr Duration kLongest = std::chrono::seconds(30);
    return last_ = std::clamp(last_ * 4, kFirst, kLongest);
  }
  void reset() { last_ = {}; }
  [[nodiscard]] bool is_reset() const { return last_ == Duration(); }

 private:
  Duration last_{};
};

}  // namespace callgate::router
