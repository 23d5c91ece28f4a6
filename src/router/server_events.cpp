#include "server_events.h"

#include <algorithm>

#include "callgate/json/spans.h"
#include "link.h"

namespace callgate::router {

std::string_view change_of(mcp::List list) {
  switch (list) {
    case mcp::List::tools: return "notifications/tools/list_changed";
    case mcp::List::prompts: return "notifications/prompts/list_changed";
    case mcp::List::resources:
    case mcp::List::templates: return "notifications/resources/list_changed";
    case mcp::List::tasks: break;
  }
  return {};
}

ServerEvents::ServerEvents(Link& link)
    : link_(link),
      unsubscribe_(link),
      connecting_(link.loop(), [this] { link_.prepare(); }),
      reopen_(link.loop(), [this] { connect(); }) {}

void ServerEvents::add(Watch& watch) {
  watches_.push_back(watch);
  connect();
  repeat_undelivered();
}

void ServerEvents::repeat_undelivered() {
  for (Message& question : std::exchange(undelivered_, {})) dispatch_question(std::move(question));
}

bool ServerEvents::offer_roots() {
  if (!std::exchange(has_missed_roots_, false)) return false;
  link_.tell(Message{.method = "notifications/roots/list_changed"}.text());
  return true;
}

/// A child's questions come with its calls, and a stream would keep it from ever counting as idle.
bool ServerEvents::wants_stream() const {
  if (!link_.has_session() || link_.gate() == nullptr || has_no_stream_) return false;
  return is_watched() || (link_.client().profile.is_stateless() && link_.gate()->upstream().reads_mirror());
}

void ServerEvents::connect() {
  if (!wants_stream()) {
    stream_.reset();
  } else if (!stream_ && !reopen_.is_set() && link_.is_ready()) {
    stream_ = link_.listen(*this);
    if (!has_streamed_ && back_off_.is_reset()) connecting_.set(kConnectTime);
  }
}

void ServerEvents::on_stream() {
  has_streamed_ = true;
  streaming_since_ = link_.loop().now();
  connecting_.cancel();
  link_.prepare();
}

void ServerEvents::on_response(Response response) {
  const int status = response.status;
  stream_.reset();
  connecting_.cancel();
  // Some servers say 404 to a GET because they have no stream at all.
  if (has_streamed_ && (status == 404 || status == 400)) {
    link_.reset();
    return;
  }
  has_no_stream_ = !has_streamed_ && status < 500 && status != 409 && status != 429;
  if (status < 300 && link_.loop().now() - streaming_since_ > kConnectTime) back_off_.reset();
  reopen_.set(back_off_.next());
  link_.prepare();
}

void ServerEvents::disconnect() {
  stream_.reset();
  connecting_.cancel();
  reopen_.cancel();
  back_off_.reset();
  undelivered_.clear();
  subscribers_.clear();
  unwanted_.clear();
  unsubscribe_.cancel();
  has_streamed_ = has_no_stream_ = has_missed_roots_ = false;
  for (Watch& watch : watches_) watch.restart();
}

void ServerEvents::dispatch(Message message) {
  if (message.id) {
    dispatch_question(std::move(message));
    return;
  }
  if (message.changes_list()) link_.forget_lists();
  if (message.method == "notifications/cancelled") {
    const auto id = mcp::Id::from_text(json::find_span(message.params, {"requestId"}));
    for (HeldCall& call : link_.held_calls) call.withdraw(id);
    std::erase_if(undelivered_, [&](const Message& question) {
      has_missed_roots_ |= question.id == id && question.method == "roots/list";
      return question.id == id;
    });
  }
  // A client with a session has one stream, however many of its watches want the message.
  const bool has_session = !link_.client().profile.is_stateless();
  bool was_delivered = false;
  for_each<Watch>(watches_, [&](Watch& watch) {
    if (watch.topics().include(message) && !(has_session && std::exchange(was_delivered, true)))
      watch.tell(message);
  });
  // Such a server does not say which call a log or progress is of.
  if (!has_session && !message.changes_list()) {
    for_each<HeldCall>(link_.held_calls, [&](HeldCall& call) { call.offer_notification(message); });
  }
}

void ServerEvents::dispatch_question(Message question) {
  const auto listener = std::ranges::find_if(watches_, [](const Watch& watch) { return watch.topics().all; });
  auto& calls = link_.held_calls;
  auto latest = std::find_if(calls.rbegin(), calls.rend(),
                             [](const HeldCall& call) { return call.can_ask() && !call.is_held(); });
  if (latest == calls.rend())
    latest = std::find_if(calls.rbegin(), calls.rend(), std::mem_fn(&HeldCall::can_ask));
  const Profile& profile = link_.client().profile;
  if (question.method == "ping") {
    link_.tell(Response{"{}"}.text(question.id));
  } else if (listener != watches_.end()) {
    listener->tell(question);
  } else if (latest != calls.rend() && profile.can_answer(question)) {
    latest->ask(std::move(question));
  } else if ((!profile.is_stateless() || profile.can_answer(question)) &&
             undelivered_.size() < kMostUndelivered && question.params.size() <= Lease::kFree) {
    undelivered_.push_back(std::move(question));
  } else {
    link_.refuse(question);
  }
}

void ServerEvents::announce(mcp::List list) {
  const Message change{.method = std::string(change_of(list))};
  if (change.method.empty()) return;
  for_each<Watch>(watches_, [&change](Watch& watch) {
    if (watch.topics().include(change)) watch.tell(change);
  });
}

void ServerEvents::discount(const std::string& uri) {
  if (--subscribers_[uri] > 0) return;
  unwanted_.push_back(uri);
  unsubscribe_next();
}

void ServerEvents::unsubscribe_next() {
  for (; !unwanted_.empty() && !unsubscribe_.is_under_way(); unwanted_.pop_front()) {
    const auto found = subscribers_.find(unwanted_.front());
    if (found == subscribers_.end() || found->second > 0) continue;
    unsubscribe_.post(
        {link_.new_id(), "resources/unsubscribe", json::with({}, "uri", json::quote(found->first))},
        kSubscribeTime, [this](const Response&) { unsubscribe_next(); });
    subscribers_.erase(found);
  }
}

}  // namespace callgate::router
