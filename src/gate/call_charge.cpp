#include "call.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"

namespace callgate::gate {

Trial Call::new_trial() const {
  return {*gate_.policy_, {settings().name, caller_.get(), session_.nonce, address_}, settings().terms};
}

/// Under the policy that is now in force.
void Call::try_again() {
  // A wait for approval may outlast the token, or the credential.
  if (hold_ && caller_->expires && *caller_->expires <= wall_clock()) {
    refuse({policy::Code::denied, "auth",
            "Your token expired while this call waited. Send the very same call again."});
    return;
  }
  if (!attach_credentials()) return;

  policy_.reset();
  try_call(mcp::read_message(loop_context().reader, request_.body), new_trial());
}

void Call::try_call(const mcp::Message& message, Trial&& trial) {
  if (const auto paused = gate_.pause_for(*caller_)) {
    refuse(*paused);
    return;
  }
  const json::Value params = message.params;
  if (method_ == mcp::Method::tools_call) {
    if (!know_definition(message)) return;
    if (is_guarded())
      redaction_ = policy::redaction_for(files(policy::Mode::enforced), params["name"].string());
  }
  auto admit = trial.decide({params["name"].string(), params["arguments"], stateless_, params["requestState"],
                             params["inputResponses"], request_.body, definition_ ? &*definition_ : nullptr},
                            wall_clock());
  if (!admit) {
    if (trial.refusal()) {
      refuse(*trial.refusal());
    } else {
      pass(trial);
    }
    return;
  }
  if (const auto* admission = std::get_if<store::Admit>(&*admit); admission != nullptr && admission->ask)
    prepare_hold();
  // The trial points into the policy, which a reload may meanwhile replace.
  if (!policy_) policy_ = gate_.policy_;
  trial_ = std::make_unique<Trial>(std::move(trial));
  loop_context().store.ask(std::move(*admit), [self = shared_from_this()](const store::Outcome& outcome) {
    self->on_admission(outcome);
  });
}

void Call::on_admission(const store::Outcome& outcome) {
  const auto trial = std::exchange(trial_, nullptr);
  const bool decided = trial->hear(outcome);
  bill_ = trial->bill();
  if (trial->made_request()) announce(*trial->request());
  if (finished_ || is_cancelled()) {
    end_cancelled();
  } else if (!decided) {
    try_call(mcp::read_message(loop_context().reader, request_.body), std::move(*trial));
  } else if (const auto paused = gate_.pause_for(*caller_)) {
    settle_unsent();
    refuse(*paused);
  } else if (!trial->refusal()) {
    pass(*trial);
  } else if (trial->refusal()->code == policy::Code::approval_pending) {
    hold(*trial);
  } else {
    refuse(*trial->refusal());
  }
  loop_context().reader.shrink();
}

/// A cancelled request gets a reply with no answer in it.
void Call::end_cancelled() {
  settle_unsent();
  if (finished_) return;
  inspector_.begin_stream();
  withdraw_question();
  finish();
}

void Call::settle_unsent() {
  if (const auto bill = std::exchange(bill_, nullptr)) settle(bill->for_unsent());
}

/// The client hears nothing more until the store has it, as its next call may go to another process.
void Call::settle(std::optional<store::Operation> operation) {
  if (!operation) return;
  outbox_.hold();
  upstream_.pause();
  loop_context().store.ask(std::move(*operation), [self = shared_from_this()](const store::Outcome& outcome) {
    if (outcome.status == store::Outcome::Status::unavailable) {
      log::warn("a refund, ticket or task for {} at {} may be lost: {}", self->caller_->name, self->address_,
                outcome.error);
    }
    self->outbox_.release();
    if (!self->paused_ && !self->outbox_.held()) self->upstream_.resume();
  });
}

}  // namespace callgate::gate
