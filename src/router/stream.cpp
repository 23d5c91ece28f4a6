#include "stream.h"

#include <algorithm>

#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "callgate/router/renaming.h"

namespace callgate::router {
namespace {

std::vector<std::string> those_of(const std::vector<std::string>& shown, const Names& names,
                                  std::optional<std::string> (Names::*undo)(std::string_view) const) {
  std::vector<std::string> own;
  for (const std::string& each : shown) {
    if (auto name = (names.*undo)(each)) own.push_back(std::move(*name));
  }
  return own;
}

}  // namespace

Stream::Stream(net::Loop& loop, const ClientState& client, mcp::Id subscription, Topics topics,
               Receiver& receiver)
    : Stage(receiver),
      client_(client),
      subscription_(std::move(subscription)),
      topics_(std::move(topics)),
      acknowledge_(loop, [this] { acknowledge(); }),
      keep_alive_(loop,
                  [this] {
                    keep_alive_.set(kKeepAlive);
                    if (!is_paused()) on_keep_alive();
                  }),
      ends_(loop, [this] { end(); }),
      is_acknowledged_(!subscription_) {}

void Stream::watch(Link& link) {
  if (std::ranges::any_of(watches_, [&link](const Watch& each) { return &each.link() == &link; })) return;
  Topics own = topics_;
  if (client_.group->merges) {
    own.uris = those_of(topics_.uris, link.server().names, &Names::own_uri);
    own.tasks = those_of(topics_.tasks, link.server().names, &Names::own_token);
  }
  if (own.empty() && !own.all) return;
  ++starting_;
  watches_.emplace_back(
      link, std::move(own), [this] { on_started(); },
      [this, &link](Message message) { tell(link, std::move(message)); });
}

void Stream::start() {
  if (const auto& expires = client_.sender->caller->expires) ends_.set(*expires - wall_clock());
  keep_alive_.set(kKeepAlive);
  acknowledge_.set(kStartTime);
  if (starting_ == 0) acknowledge();
}

void Stream::on_started() {
  if (--starting_ == 0) acknowledge();
}

void Stream::acknowledge() {
  if (std::exchange(is_acknowledged_, true)) return;
  unread_ = 0;
  Topics taken{.lists = topics_.lists};
  for (const Watch& each : watches_) {
    const Names& names = each.link().server().names;
    const bool merges = client_.group->merges;
    for (const std::string& uri : each.topics().uris) taken.uris.push_back(merges ? names.uri(uri) : uri);
    for (const std::string& task : each.topics().tasks)
      taken.tasks.push_back(merges ? names.token(task) : task);
  }
  send({{}, "notifications/subscriptions/acknowledged", json::with({}, "notifications", taken.filter())});
  for (Message& message : std::exchange(early_, {})) send(std::move(message));
}

void Stream::tell(Link& link, Message message) {
  if (client_.group->merges) {
    if (!may_show(message)) {
      link.refuse(message);
      return;
    }
    show(message, link.server().names, link.session_tag());
  }
  // The two tools of a search never change.
  if (!client_.group->searches || message.method != change_of(mcp::List::tools)) send(std::move(message));
}

void Stream::announce(mcp::List list) {
  Message change{.method = std::string(change_of(list))};
  if (topics_.include(change)) send(std::move(change));
}

void Stream::send(Message message) {
  if (is_paused() || !is_acknowledged_) unread_ += message.method.size() + message.params.size();
  if (unread_ > kMostUnread) {
    if (!std::exchange(is_ending_, true)) ends_.set(Duration());
    return;
  }
  if (!is_acknowledged_) {
    early_.push_back(std::move(message));
    return;
  }
  if (subscription_) {
    const auto meta = json::find_span(message.params, {"_meta"});
    message.params =
        json::with(message.params, "_meta", json::with(meta, mcp::kSubscriptionKey, subscription_.text()));
  }
  on_message(std::move(message));
}

void Stream::end() {
  stop();
  respond(subscription_ ? Response::in(mcp::subscription_closed(subscription_)) : Response());
}

void Stream::resume() {
  unread_ = 0;
  Stage::resume();
}

void Stream::cancel() {
  stop();
  Stage::cancel();
}

void Stream::stop() {
  unlink();
  watches_.clear();
  acknowledge_.cancel();
  keep_alive_.cancel();
  ends_.cancel();
}

}  // namespace callgate::router
