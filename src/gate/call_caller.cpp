#include <fmt/core.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include "call.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/os/log.h"

namespace callgate::gate {
namespace {

constexpr std::chrono::days kTaskLife{30};
constexpr std::int64_t kMostTasks = 10'000;
constexpr std::size_t kLongestTaskId = 1024;

/// Every task that a request would touch. What is not an id is entered as an empty one, which nobody owns.
std::set<std::string> tasks_named_by(const mcp::Message& message) {
  std::set<std::string> ids;
  const auto add = [&ids](json::Value id) {
    ids.emplace(id.string().size() <= kLongestTaskId ? id.string() : "");
  };
  const auto each_under = [](json::Value object, std::string_view key, const auto& visit) {
    for (const json::Member member : object.members()) {
      if (member.value.given() && text::equal_ignoring_case(member.key, key)) visit(member.value);
    }
  };
  if (message.method.starts_with("tasks/") && !message.is(mcp::Method::tasks_list))
    add(message.params["taskId"]);
  each_under(message.params["notifications"], "taskIds", [&add](json::Value list) {
    if (!list.is(json::Type::array)) add(list);
    for (const json::Value id : list.elements()) add(id);
  });
  each_under(message.params["_meta"], mcp::kRelatedTaskKey,
             [&](json::Value related) { each_under(related, "taskId", add); });
  return ids;
}

}  // namespace

bool Call::attach_credentials() {
  request_.credentials = gate_.upstream_.credentials_for(caller_);
  if (!request_.credentials || request_.credentials->error.empty()) return true;
  log::warn("{} has no credential for {}: {}", caller_->name, settings().name, request_.credentials->error);
  const std::string words =
      "This server has no credential for you. Ask the operator, whose log says what is missing.";
  if (kind_ != mcp::Kind::request) return reject({403, mcp::kRefusedByPolicy, words});
  note_call(mcp::read_message(loop_context().reader, request_.body));
  return refuse({policy::Code::denied, "credentials", words});
}

bool Call::count_session() {
  if (!caller_->is_individual()) return true;
  SessionTable& ledger = gate_.shared_.sessions;
  if (!client_session_.empty()) {
    ledger.enter(caller_->id, ledger_key_ = client_session_);
  } else if (method_ == mcp::Method::initialize && !stateless_) {
    const std::string key = "opening " + loop_context().recorder.new_id();
    const auto opening =
        ledger.open(caller_->id, key, settings().sessions_per_caller, began_, settings().idle_timeout);
    if (!opening.granted) {
      return reject(
          {429, mcp::kInternalError,
           fmt::format("you have {} sessions with this server, the most that one caller may; end one",
                       settings().sessions_per_caller)});
    }
    ledger_key_ = key;
    if (!opening.displaced.empty())
      gate_.submit_unattended(
          {.verb = Verb::end_session, .session = opening.displaced, .caller = caller_, .address = address_});
  }
  return true;
}

void Call::note_new_session(const std::string& session) {
  if (!ledger_key_.empty() && client_session_.empty())
    gate_.shared_.sessions.rename(caller_->id, std::exchange(ledger_key_, session), session);
}

void Call::leave_session() {
  if (ledger_key_.empty()) return;
  if (verb_ == Verb::end_session || (verb_ == Verb::post && status_ == 404) ||
      ledger_key_.starts_with("opening ")) {
    gate_.shared_.sessions.close(caller_->id, ledger_key_);
  } else {
    gate_.shared_.sessions.leave(caller_->id, ledger_key_, loop_context().loop.now());
  }
}

std::string Call::task_collection() const {
  return fmt::format("tasks {} {}", json::quote(settings().name), caller_->id);
}

bool Call::check_tasks(const mcp::Message& message) {
  if (!settings().tells_callers_apart || kind_ != mcp::Kind::request) return true;
  const auto named = tasks_named_by(message);
  const bool lists = method_ == mcp::Method::tasks_list;
  if (named.empty() && !lists && !message.params["task"].given()) return true;

  // A call that would make a task asks too, as it is of no use while the store is down.
  store::Get get{task_collection()};
  if (!lists) get.keys.emplace_back();
  if (!lists && named.size() <= kMostTasks) get.keys.insert(get.keys.end(), named.begin(), named.end());
  loop_context().store.ask(std::move(get), [self = shared_from_this(), named](const store::Outcome& outcome) {
    if (!self->finished_) self->on_tasks(named, outcome);
  });
  return false;
}

void Call::on_tasks(const std::set<std::string>& named, const store::Outcome& outcome) {
  for (const store::Item& item : outcome.items) own_tasks_.insert(item.key);
  const mcp::Message message = mcp::read_message(loop_context().reader, request_.body);
  if (outcome.status != store::Outcome::Status::done) {
    note_call(message);
    refuse({policy::Code::state_unavailable, "tasks",
            "Tasks cannot be looked up just now. Retry shortly, or tell the operator."});
  } else if (!std::includes(own_tasks_.begin(), own_tasks_.end(), named.begin(), named.end())) {
    reject({200, mcp::kInvalidParams, "the task is unknown"});
  } else if (decide(message)) {
    forward();
  }
}

void Call::claim_task(const mcp::Outline& response) {
  if (!settings().tells_callers_apart) return;
  const std::string task = response.new_task();
  if (task.empty() || task.size() > kLongestTaskId) return;
  settle(store::Put{task_collection(), task, json::quote(tool_), kTaskLife, false, kMostTasks});
}

void Call::disconnect() {
  if (finished_) return;
  if (hold_ && ending_.empty()) {
    refuse({policy::Code::denied, "auth", "Your access was withdrawn while this call waited."});
    return;
  }
  fail({.status = 401,
        .message = fmt::format("your access was withdrawn{}",
                               forwarded_ ? "; the call may or may not have run" : ""),
        .sent = forwarded_,
        .challenge = R"(Bearer error="invalid_token")"});
}

}  // namespace callgate::gate
