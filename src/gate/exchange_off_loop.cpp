#include "callgate/policy/effort.h"
#include "exchange.h"

/// How a call that is costly to judge is judged on another thread, so that the loop goes on serving.
namespace callgate::gate {

bool Exchange::is_costly() {
  constexpr std::size_t kAlwaysCheap = 512;
  constexpr std::size_t kAlwaysCostly = 256 * kKiB;
  const std::size_t size = request_.body.size();
  if (size <= kAlwaysCheap || !info.is_request()) return false;
  if (size > (info.is_call() ? kAlwaysCostly : Lease::kFree)) return true;
  if (!info.is_call()) return false;
  const Subject call = subject();
  return policy::effort_for(party.files(*gate.policy(), policy::Mode::either), call.tool, call.args) >
         policy::kBriefEffort;
}

void Exchange::resume_off_loop(Event event) {
  drop_message();
  auto pause = check_pause();
  const bool has_credentials = look_up_credentials();
  auto credentials = has_credentials ? check_credentials() : std::nullopt;
  snapshot_ = std::make_unique<Snapshot>(gate.policy(), gate.settings().terms, std::move(pause),
                                         has_credentials, std::move(credentials));
  admission_.adopt(snapshot_->terms);
  if (const auto* answered = std::get_if<event::StoreAnswered>(&event))
    event.emplace<event::StoreAnswered>(snapshot_->outcome.emplace(answered->outcome));

  snapshot_->event.emplace(std::move(event));

  const auto work = [this] {
    snapshot_->action = admission_.resume(*snapshot_->event);
    message_.reset();
    snapshot_->reader.shrink();
  };
  const auto then = [this] {
    Action action = std::move(snapshot_->action);
    admission_.adopt(gate.settings().terms);
    snapshot_.reset();
    // A pause may have come while the call waited for a thread.
    if (auto paused = std::holds_alternative<action::Record>(action) ? check_pause() : std::nullopt) {
      advance(event::Stop{std::move(*paused)});
      return;
    }
    take(std::move(action));
    drop_message();
  };
  suspension.begin(shared_from_this());
  suspension.run(gate.context(), *caller_, work, then);
}

bool Exchange::interrupt(void (Exchange::*step)()) {
  if (!snapshot_ || !suspension.withdraw(gate.context(), *caller_)) return false;
  const auto waited = std::move(snapshot_);
  admission_.adopt(gate.settings().terms);
  suspension.end([&] {
    if (step != nullptr) (this->*step)();
    // Even an admission that has ended must hear what the store has charged.
    advance(std::move(*waited->event));
  });
  return true;
}

bool Exchange::defer(void (Exchange::*step)()) {
  if (!snapshot_) return false;
  if (interrupt(step)) return true;
  suspension.defer([this, step] {
    if (!is_finished_) (this->*step)();
  });
  return true;
}

void Exchange::abandon() {
  const auto alive = shared_from_this();
  reply.disconnect();
  // The pool has stopped, so whatever was at work will not go on.
  admission_.adopt(gate.settings().terms);
  snapshot_.reset();
  is_costly_ = false;
  cancel();
  suspension = {};
}

}  // namespace callgate::gate
