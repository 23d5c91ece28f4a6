#include "transport_detector.h"

#include "callgate/mcp/outline.h"
#include "callgate/mcp/replies.h"
#include "channel_pool.h"

namespace callgate::upstream {
namespace {

/// An `initialize` that may get a second try. If that finds no old-style server, the first answer stands.
class Probe final : public net::Flow, public std::enable_shared_from_this<Probe>, public gate::UpstreamSink {
 public:
  static constexpr std::size_t kLargestRefusal = 64 * kKiB;

  Probe(gate::Upstream& old_style, gate::Judged again, gate::UpstreamSink& sink)
      : old_style_(old_style), again_(std::move(again)), sink_(&sink) {}

  net::FlowPtr flow;

  void pause() override { flow.pause(); }
  void resume() override { flow.resume(); }
  void cancel() override {
    sink_ = nullptr;
    flow.reset();
  }

 private:
  [[nodiscard]] bool reading_refusal() const { return refusal_ && again_; }

  void on_head(gate::ReplyHead head) override {
    if (again_ && (head.status == 400 || head.status == 404 || head.status == 405) &&
        head.body != gate::Body::events) {
      refusal_ = std::move(head);
    } else if (sink_ != nullptr) {
      again_.reset();
      sink_->on_head(std::move(head));
    }
  }

  void on_piece(std::string_view piece) override {
    if (reading_refusal()) {
      body_ += piece.substr(0, kLargestRefusal - body_.size());
    } else if (sink_ != nullptr) {
      sink_->on_piece(piece);
    }
  }

  void on_message(std::string_view rest, const mcp::EventFields& fields) override {
    if (reading_refusal()) {
      on_piece(rest);
    } else if (sink_ != nullptr) {
      sink_->on_message(rest, fields);
    }
  }

  void on_comment(std::string_view comment) override {
    if (sink_ != nullptr) sink_->on_comment(comment);
  }

  void on_end() override {
    if (sink_ == nullptr) return;
    const auto self = shared_from_this();
    const int code = mcp::Outline::of(body_).error_code().value_or(0);
    if (!reading_refusal()) {
      sink_->on_end();
    } else if (mcp::is_modern_error(code) || (code == mcp::kMethodNotFound && refusal_->status == 404)) {
      replay_refusal();
    } else {
      auto second = old_style_.send(std::move(*std::exchange(again_, std::nullopt)), *this);
      if (sink_ != nullptr) flow = std::move(second);
    }
  }

  void on_failure(const gate::Failure& failure) override {
    const auto self = shared_from_this();
    if (sink_ != nullptr && failure.other_transport) {
      replay_refusal();
    } else if (sink_ != nullptr) {
      sink_->on_failure(failure);
    }
  }

  void replay_refusal() {
    sink_->on_head(std::move(*refusal_));
    if (sink_ != nullptr) sink_->on_message(body_, {});
    if (sink_ != nullptr) sink_->on_end();
  }

  gate::Upstream& old_style_;
  std::optional<gate::Judged> again_;
  gate::UpstreamSink* sink_;
  std::optional<gate::ReplyHead> refusal_;
  std::string body_;
};

}  // namespace

net::FlowPtr TransportDetector::send(gate::Judged&& judged, gate::UpstreamSink& sink) {
  const auto& session = judged.request().session;
  if (session && session->starts_with(ChannelPool::kSessionPrefix))
    return old_style_.send(std::move(judged), sink);
  auto again = judged.again();
  if (!again) return http_.send(std::move(judged), sink);
  auto probe = std::make_shared<Probe>(old_style_, std::move(*again), sink);
  probe->flow = http_.send(std::move(judged), *probe);
  return net::FlowPtr(std::move(probe));
}

}  // namespace callgate::upstream
