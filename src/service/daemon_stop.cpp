#include <csignal>

#include "daemon.h"

/// How a daemon stops, stage by stage.
namespace callgate::service {

void Daemon::on_signal(int signal) {
  if (signal == SIGHUP) {
    if (reloader_) reloader_->reload_now({});
    return;
  }
  signalled_ = true;
  // A client on stdio that signals has stopped waiting, and will kill next.
  if (stage_ == Stage::serving)
    enter(stdio_ ? Stage::abandoning : Stage::draining);
  else if (stage_ == Stage::draining || stage_ == Stage::flushing)
    stage_ends_ = {};
}

void Daemon::enter(Stage stage) {
  using namespace std::chrono_literals;
  if (stage <= stage_) return;
  stage_ = stage;
  Duration allowed = config_->drain_timeout;
  if (stage == Stage::draining) {
    log::write(stdio_ ? log::Level::debug : log::Level::info,
               "stopping; calls in flight have " + format_duration(allowed) + " to finish");
    if (listener_) os::tell_supervisor("STOPPING=1");
    reload_listener_.reset();
    listener_.reset();
    admin_.reset();
    for (Backend& backend : backends_.all()) backend.old_streams.drain();
    on_each_worker([this](Worker& worker) {
      worker.drain_connections([this] { ++drained_; });
      worker.wind_down(stdio_ ? gate::Gate::Stage::ending_waits : gate::Gate::Stage::ending_streams);
    });
  } else if (stage == Stage::abandoning) {
    allowed = 300ms;
    on_each_worker([](Worker& worker) { worker.wind_down(gate::Gate::Stage::ending_all); });
  } else if (stage == Stage::leaving) {
    allowed = 1s;
    if (stdio_) stdio_->close();
    process_context_.unattended += workers_.size();
    on_each_worker([this](Worker& worker) {
      worker.router().close();
      --process_context_.unattended;
    });
  } else if (stage == Stage::ending_children) {
    allowed = 3 * net::Child::kGrace;
    for (Backend& backend : backends_.all()) backend.server.close();
    notifier_.end_commands();
  }
  stage_ends_ = home().now() + allowed;
  stage_timer_.set(Duration());
}

bool Daemon::stage_is_done() const {
  if (stage_ <= Stage::abandoning) return stdio_ ? stdio_->quiet() : drained_ == workers_.size();
  if (stage_ == Stage::leaving) return process_context_.unattended == 0 && !notifier_.busy();
  if (stage_ == Stage::ending_children) return supervisor_.size() == 0;
  return !stdio_ || stdio_->flushed();
}

void Daemon::check_stage() {
  stage_timer_.set(Duration());
  while (stage_is_done() || home().now() >= stage_ends_) {
    if (stage_ == Stage::flushing) {
      home().stop();
      return;
    }
    const bool skips_abandoning = stage_ == Stage::draining && stage_is_done();
    enter(skips_abandoning ? Stage::leaving : static_cast<Stage>(static_cast<int>(stage_) + 1));
  }
}

}  // namespace callgate::service
