#include "callgate/approval/command_notifier.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"

namespace callgate::approval {

class CommandNotifier::Run final : net::Child::Handler {
 public:
  Run(const CommandNotifier& notifier, const store::Approval& request)
      : child_(notifier.supervisor_.spawn(notifier.command_(request), *this)),
        expiry_(notifier.loop_, [this] { end(); }) {
    child_->write(json::dump(to_json(request, Detail::whole)) + "\n");
    child_->close_input();
    expiry_.set(request.expires - request.created);
  }
  ~Run() { end(); }

  [[nodiscard]] bool over() const { return !child_; }

 private:
  void on_output(std::string_view /*bytes*/) override {}
  void on_stream_closed() override {}
  void on_exit(net::Exit exit) override {
    if (exit.status != 0) log::warn("the command of --approval-notify exited with status {}", exit.status);
    end();
  }

  void end() {
    if (child_) std::exchange(child_, nullptr)->cancel();
  }

  std::shared_ptr<net::Child> child_;
  net::Timer expiry_;
};

CommandNotifier::CommandNotifier(net::Loop& loop, net::ChildSupervisor& supervisor, Command command)
    : loop_(loop), supervisor_(supervisor), command_(std::move(command)) {}

CommandNotifier::~CommandNotifier() = default;

void CommandNotifier::announce(const store::Approval& request) {
  runs_.remove_if(std::mem_fn(&Run::over));
  try {
    if (runs_.size() == kMostRunning)
      throw std::runtime_error(fmt::format("{} runs of it have not ended", kMostRunning));
    runs_.emplace_back(*this, request);
  } catch (const std::runtime_error& error) {
    log::warn("the command of --approval-notify was not run for request {}: {}", request.id, error.what());
  }
}

bool CommandNotifier::busy() const {
  return !std::ranges::all_of(runs_, &Run::over);
}

os::Launch desktop_notification(const os::Desktop& desktop, const store::Approval& request) {
  const std::string call = text::printable(
      fmt::format("{} on {}", text::excerpt(about(request, "tool"), 80), about(request, "server")));
  return desktop.notification(
      "A call needs your approval",
      fmt::format("{}. To decide, run: callgate console, or callgate approvals show {}", call, request.id));
}

}  // namespace callgate::approval
