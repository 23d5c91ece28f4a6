#include "asking_call.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "link.h"

namespace callgate::router {
namespace {

constexpr Duration kAskingKeepAlive = std::chrono::seconds(15);
/// A server that asks nothing, and only wants another round, is not ready yet.
constexpr Duration kBetweenRounds{250};

}  // namespace

AskingCall::AskingCall(Link& link, const Call& call, Receiver& receiver)
    : Stage(receiver), link_(link), call_(call), timer_(link.loop(), [this] { on_timer(); }) {}

void AskingCall::start() {
  unlink();
  timer_.cancel();
  std::string params = json::without(call_.params, {"task", "inputResponses", "requestState"});
  if (!answers_.written().empty())
    params = json::with(params, "inputResponses", std::exchange(answers_, {}).object());
  if (!state_.empty()) params = json::with(params, "requestState", state_);
  const ClientState& client = link_.client();
  // In a session, a server logs without being asked.
  const std::string_view level =
      client.log_level.empty() && link_.offers("logging") ? "info" : std::string_view(client.log_level);
  follow(link_.post(
      {rounds_++ == 0 ? call_.id : link_.new_id(), call_.method, client.profile.with_meta(params, level)},
      call_, *this));
}

void AskingCall::on_response(Response response) {
  if (json::unquote(json::find_span(response.result, {"resultType"})) != "input_required") {
    // An earlier round may have acted, so only the first can be sent anew.
    response.was_turned_away &= rounds_ == 1;
    adapt_for_session(response, call_.method);
    respond(std::move(response));
  } else if (rounds_ >= gate::Reservation::kMostRounds) {
    fail(fmt::format("the server still wants input after {} rounds", rounds_));
  } else {
    follow({});
    state_ = json::find_span(response.result, {"requestState"});
    ask(json::find_span(response.result, {"inputRequests"}));
  }
}

void AskingCall::ask(std::string_view requests) {
  const auto alive = shared_from_this();
  std::vector<Message> questions;
  for (const json::Span& request : json::member_spans(requests)) {
    Message& question =
        questions.emplace_back(link_.new_id(), json::unquote(json::find_span(request.value, {"method"})),
                               std::string(json::find_span(request.value, {"params"})));
    if (!link_.client().profile.can_answer(question) || questions.size() > kMostQuestions) {
      fail(fmt::format("the server needs an answer to {}, which this client cannot give",
                       text::quote(question.method)));
      return;
    }
    // Revisions with sessions give each link an id.
    if (json::unquote(json::find_span(question.params, {"mode"})) == "url")
      question.params = json::with(question.params, "elicitationId", question.id.text());
    keys_[question.id.key()] = request.key;
  }
  link_.asking_calls.push_back(*this);
  gives_up_ = link_.loop().now() + gate::RequestTable::kQuestionLife;
  timer_.set(questions.empty() ? kBetweenRounds : kAskingKeepAlive);
  for (Message& question : questions) Stage::on_message(std::move(question));
}

void AskingCall::take_answer(const mcp::Id& question, const Response& answer) {
  if (answer.result.empty()) {
    fail("the client did not answer the server's question: " + answer.error_message());
    return;
  }
  answers_.named(keys_.extract(question.key()).mapped(), answer.result);
  const gate::Gate* gate = link_.gate();
  if (gate != nullptr && answers_.written().size() > gate->settings().max_message) {
    fail("the client's answers are too large");
  } else if (keys_.empty()) {
    start();
  }
}

void AskingCall::on_timer() {
  if (keys_.empty()) {
    start();
  } else if (link_.loop().now() >= gives_up_) {
    fail("the client did not answer the server's question in time");
  } else {
    timer_.set(kAskingKeepAlive);
    on_keep_alive();
  }
}

void AskingCall::fail(const std::string& why) {
  unlink();
  timer_.cancel();
  respond(Response::of({200, mcp::kInternalError, why}));
}

void AskingCall::cancel() {
  unlink();
  timer_.cancel();
  Stage::cancel();
}

}  // namespace callgate::router
