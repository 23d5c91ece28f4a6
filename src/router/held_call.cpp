#include "held_call.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/approval/question.h"
#include "callgate/base/crypto.h"
#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/methods.h"
#include "link.h"

namespace callgate::router {
namespace {

using json::find_span;

std::string subject_of(const Call& call) {
  const json::Owned params =
      json::parse(json::without(call.params, {"_meta", "inputResponses", "requestState"}));
  return crypto::sha256(call.method + json::canonical(params.value()));
}

bool is_about_approval(const Message& question) {
  return json::unquote(question.id.text()).starts_with(approval::kTokenPrefix);
}

std::string key_of(const Message& question) {
  return fmt::format("question {}", question.id.key());
}

/// Answers a round that cannot go on.
class Refusal final : public Stage {
 public:
  Refusal(net::Loop& loop, Receiver& receiver, const std::string& why)
      : Stage(receiver),
        later_(loop, [this, why] { respond(Response::of({200, mcp::kInvalidParams, why})); }) {}

  void start() { later_.schedule(); }

 private:
  net::Deferred later_;
};

}  // namespace

/// One request of the client's. If the client leaves before it is answered, that cancels the call.
class HeldCall::Round final : public net::Flow {
 public:
  Round(std::shared_ptr<HeldCall> call, const Receiver& receiver)
      : call_(std::move(call)), receiver_(&receiver) {}

  void pause() override {
    if (is_present()) call_->flow_.pause();
  }
  void resume() override {
    if (is_present()) call_->flow_.resume();
  }
  void cancel() override {
    if (!is_present()) return;
    call_->receiver_ = nullptr;
    call_->abandon();
  }

 private:
  [[nodiscard]] bool is_present() const { return call_->receiver_ == receiver_; }

  std::shared_ptr<HeldCall> call_;
  const Receiver* receiver_;
};

net::FlowPtr HeldCall::send(Link& link, const Call& call, Receiver& receiver) {
  const auto given = find_span(call.params, {"requestState"});
  if (given.empty() || given == "null") {
    auto fresh = std::make_shared<HeldCall>(link, call.method);
    fresh->begin_round(call, receiver);
    // What the server asked as its session opened, such as for the client's roots, may bound this call.
    if (fresh->can_ask()) link.events.repeat_undelivered();
    if (fresh->questions_.empty()) fresh->post();
    return net::FlowPtr(std::make_shared<Round>(std::move(fresh), receiver));
  }
  // To send it as a new call would run it twice.
  const auto held =
      std::ranges::find_if(link.held_calls, [state = json::unquote(given)](const HeldCall& each) {
        return !state.empty() && crypto::equal_secrets(each.state_, state);
      });
  if (held == link.held_calls.end())
    return start<Refusal>(
        link.loop(), receiver,
        "this requestState is unknown, used or expired; to start over, send the call without it");
  if (held->subject_ != subject_of(call))
    return start<Refusal>(link.loop(), receiver,
                          "this requestState is of another call; send the same name and arguments again");
  auto round = std::make_shared<Round>(held->shared_from_this(), receiver);
  held->begin_round(call, receiver);
  held->take_answers(find_span(call.params, {"inputResponses"}));
  return net::FlowPtr(std::move(round));
}

HeldCall::HeldCall(Link& link, std::string method)
    : link_(link),
      method_(std::move(method)),
      epoch_(link.epoch()),
      lease_(link.account()),
      end_round_(link.loop(), [this] { end_round(); }),
      post_(link.loop(), [this] { post(); }),
      expiry_(link.loop(), [this] { abandon(); }) {
  link.held_calls.push_back(*this);
}

/// Clients share the session, so each call has an id and a progress token of callgate's.
void HeldCall::post() {
  if (receiver_ == nullptr) return;
  if (epoch_ != link_.epoch()) {
    on_response(Response::of(
        {502, mcp::kInternalError, "the server lost its session; nothing was sent, so start over"}));
    return;
  }
  id_ = link_.new_id();
  is_sent_ = true;
  std::string params = params_for_session(call_->params);
  if (const auto token = find_span(params, {"_meta", "progressToken"}); !token.empty())
    params = json::splice(params, {{token, std::string(id_.text())}});
  flow_ = link_.post({id_, method_, std::move(params)}, *call_, *this);
}

void HeldCall::begin_round(const Call& call, Receiver& receiver) {
  const auto meta = find_span(call.params, {"_meta"});
  call_ = &call;
  receiver_ = &receiver;
  progress_token_ = find_span(meta, {"progressToken"});
  least_severity_ = severity(json::unquote(find_span(meta, {mcp::kLogLevelKey})));
  state_.clear();
  expiry_.cancel();
  self_.reset();
}

void HeldCall::take_answers(std::string_view answers) {
  // The server needs a moment to act on an answer that no call of its own is waiting for.
  constexpr Duration kSettleTime{100};
  // A person may take longer than the gate holds a call. Their answer still counts, for the call's next try.
  if (response_ && std::ranges::any_of(questions_, is_about_approval) &&
      find_span(response_->result, {"_meta", "callgate/decision", "code"}) == R"("approval_pending")") {
    response_.reset();
    is_sent_ = false;
  }
  std::erase_if(questions_, [&](const Message& question) {
    const auto answer = find_span(answers, {key_of(question)});
    if (answer.starts_with('{')) tell(Response{std::string(answer)}.text(question.id));
    return answer.starts_with('{');
  });
  if (!is_sent_ && questions_.empty()) post_.set(kSettleTime);
  end_round_.schedule();
}

/// In a later session, the same id would be that of another question.
void HeldCall::tell(std::string message) {
  if (!response_ && epoch_ == link_.epoch()) link_.tell(std::move(message));
}

bool HeldCall::can_ask() const {
  return has_rounds(method_) && !response_ && epoch_ == link_.epoch() && questions_.size() < kMostQuestions;
}

void HeldCall::ask(Message question) {
  question.params = json::without(question.params, {"elicitationId", "task"});
  size_ += question.params.size();
  lease_.account_for(size_);
  questions_.push_back(std::move(question));
  end_round_.schedule();
}

void HeldCall::withdraw(const mcp::Id& id) {
  std::erase_if(questions_,
                [&id](const Message& question) { return question.id == id && !is_about_approval(question); });
}

void HeldCall::offer_notification(const Message& notification) {
  if (receiver_ == nullptr) return;
  const std::string_view params = notification.params;
  if (notification.method == "notifications/progress") {
    const auto token = find_span(params, {"progressToken"});
    if (is_sent_ && !progress_token_.empty() && mcp::Id::from_text(token) == id_)
      receiver_->on_message({{}, notification.method, json::splice(params, {{token, progress_token_}})});
  } else if (notification.method == "notifications/message" && least_severity_ &&
             severity(json::unquote(find_span(params, {"level"}))) >= least_severity_) {
    receiver_->on_message(notification);
  }
}

void HeldCall::on_message(Message message) {
  if (message.id && can_ask() && link_.client().profile.can_answer(message)) {
    ask(std::move(message));
  } else if (message.method == "notifications/progress" || message.method == "notifications/message") {
    offer_notification(message);
  } else {
    link_.events.dispatch(std::move(message));
  }
}

void HeldCall::on_keep_alive() {
  if (receiver_ != nullptr) receiver_->on_keep_alive();
}

void HeldCall::on_response(Response response) {
  flow_.reset();
  adapt_for_stateless(response, method_);
  lease_.account_for(size_ + response.result.size());
  response_ = std::move(response);
  end_round();
}

void HeldCall::end_round() {
  if (receiver_ == nullptr || (!response_ && questions_.empty())) return;
  const auto alive = shared_from_this();
  Receiver& receiver = *std::exchange(receiver_, nullptr);
  if (response_) {
    unlink();
    response_->was_turned_away &= subject_.empty();
    receiver.on_response(std::move(*response_));
    return;
  }
  json::Members requests;
  for (const Message& question : questions_)
    requests.named(key_of(question),
                   json::Members().text("method", question.method).raw("params", question.params).object());
  hold();
  receiver.on_response({json::Members()
                            .word("resultType", "input_required")
                            .raw("inputRequests", requests.object())
                            .text("requestState", state_)
                            .object()});
}

void HeldCall::hold() {
  constexpr std::size_t kStateBytes = 16;
  const auto is_held = std::mem_fn(&HeldCall::is_held);
  auto& calls = link_.held_calls;
  if (static_cast<std::size_t>(std::ranges::count_if(calls, is_held)) == kMostHeld)
    std::ranges::find_if(calls, is_held)->abandon();
  if (subject_.empty()) subject_ = subject_of(*call_);
  state_ = "callgate-held." + crypto::to_hex(crypto::random_bytes(kStateBytes));
  self_ = shared_from_this();
  expiry_.set(kHeldFor);
  flow_.resume();
}

void HeldCall::abandon() {
  const auto alive = shared_from_this();
  unlink();
  self_.reset();
  expiry_.cancel();
  post_.cancel();
  end_round_.cancel();
  for (const Message& question : std::exchange(questions_, {}))
    tell(mcp::error_reply(question.id, {200, mcp::kInternalError, "the client has left"}));
  if (is_sent_) tell(mcp::cancellation(id_, "the client left"));
  flow_.reset();
}

}  // namespace callgate::router
