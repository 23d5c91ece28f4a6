#include <fmt/format.h>

#include "callgate/os/log.h"
#include "channels.h"

namespace callgate::upstream {
namespace {

class ChildChannel final : public Channel,
                           public std::enable_shared_from_this<ChildChannel>,
                           net::Child::Handler {
 public:
  /// With this much that the child has not read, it is sent no more.
  static constexpr std::size_t kMostUnread = 64 * kMiB;

  ChildChannel(net::ChildSupervisor& supervisor, const Settings& settings, const os::Launch& launch,
               Account account, Listener& listener)
      : listener_(&listener),
        line_(settings.max_message, account),
        unread_(account),
        child_(supervisor.spawn(launch, *this)) {
    log::debug("started {}", label());
  }
  ~ChildChannel() override { child_->cancel(); }

  void send(gate::Judged judged, Sent sent) override {
    std::string obstacle = judged.kind() == mcp::Kind::request ? child_->check_confinement() : "";
    account();
    const std::size_t unread = child_->queued();
    if (unread > kMostUnread ||
        (unread > Lease::kFree && !unread_.cover(unread + judged.request().body.size())))
      obstacle = "the server is not reading its input; retry later";
    if (!obstacle.empty()) {
      const gate::Failure failure{503, std::move(obstacle), false};
      sent(&failure);
      return;
    }
    judged.put_on_one_line();
    child_->write(judged.request().body);
    child_->write("\n");
    account();
    sent(nullptr);
  }

  [[nodiscard]] std::string label() const override { return child_->label(); }
  [[nodiscard]] const std::shared_ptr<net::Child>& child() const { return child_; }
  void pause() override { child_->pause(); }
  void resume() override { child_->resume(); }
  void cancel() override {
    listener_ = nullptr;
    child_->cancel();
  }

 private:
  void account() {
    unread_.release();
    unread_.account_for(child_->queued());
  }

  void on_output(std::string_view bytes) override {
    const auto self = shared_from_this();
    account();
    while (listener_ != nullptr && !bytes.empty()) {
      if (mcp::take_line(bytes, line_)) listener_->on_message(line_.take());
    }
  }

  void on_stream_closed() override { child_->ask_to_exit(); }

  void on_exit(net::Exit exit) override {
    const auto self = shared_from_this();
    if (listener_ != nullptr && !line_.empty()) listener_->on_message(line_.take());
    log::write(exit.status == 0 ? log::Level::info : log::Level::warn,
               fmt::format("the server {} exited with status {}", label(), exit.status));
    if (listener_ == nullptr) return;
    std::exchange(listener_, nullptr)
        ->on_closed({.message = fmt::format(
                         "the server exited with status {}; the call may or may not have run", exit.status)});
  }

  Listener* listener_;
  mcp::MessageBuffer line_;
  Lease unread_;
  std::shared_ptr<net::Child> child_;
};

}  // namespace

OpenChannel child_channels(net::ChildSupervisor& supervisor, const Settings& settings, Budget& budget,
                           std::vector<std::shared_ptr<net::Child>>& children) {
  return [&](const gate::Request& first, Channel::Listener& listener) {
    std::erase_if(children, [](const auto& child) { return child->is_gone(); });
    if (children.size() >= 2 * settings.max_sessions)
      throw std::runtime_error("too many of the server's processes are still ending; retry in a few seconds");
    auto channel = std::make_shared<ChildChannel>(
        supervisor, settings, first.credentials ? first.credentials->launch : settings.launch,
        first.caller->account_in(budget), listener);
    children.push_back(channel->child());
    return channel;
  };
}

}  // namespace callgate::upstream
