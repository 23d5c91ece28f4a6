#include "watch.h"

#include <algorithm>
#include <set>
#include <span>

#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/methods.h"
#include "link.h"

namespace callgate::router {
namespace {

constexpr std::array<std::pair<mcp::List, std::string_view>, 3> kListTopics{
    {{mcp::List::tools, "toolsListChanged"},
     {mcp::List::prompts, "promptsListChanged"},
     {mcp::List::resources, "resourcesListChanged"}}};

void keep_only(std::vector<std::string>& names, const std::vector<std::string>& taken) {
  const std::set<std::string_view> wanted(taken.begin(), taken.end());
  std::erase_if(names, [&wanted](const std::string& name) { return !wanted.contains(name); });
}

}  // namespace

Topics Topics::of(json::Value filter) {
  Topics topics{.uris = json::strings_of(filter["resourceSubscriptions"]),
                .tasks = json::strings_of(filter["taskIds"])};
  for (const auto& [list, key] : kListTopics) {
    if (filter[key].is_true()) topics.lists |= only(list);
  }
  return topics;
}

std::string Topics::filter() const {
  json::Members filter;
  for (const auto& [list, key] : kListTopics) {
    if (all || (lists & only(list)).any()) filter.flag(key, true);
  }
  if (!uris.empty()) filter.texts("resourceSubscriptions", uris);
  if (!tasks.empty()) filter.texts("taskIds", tasks);
  return filter.object();
}

bool Topics::fit() const {
  const auto is_short = [](const std::string& name) { return name.size() <= kLongest; };
  return uris.size() + tasks.size() <= kMost && std::ranges::all_of(uris, is_short) &&
         std::ranges::all_of(tasks, is_short);
}

bool Topics::include(const Message& notification) const {
  if (all) return true;
  const auto text_at = [&](std::string_view key) {
    return json::unquote(json::find_span(notification.params, {key}));
  };
  if (notification.method == "notifications/tasks") return text::is_among(text_at("taskId"), tasks);
  // An update may be of a part of the resource.
  if (notification.method == "notifications/resources/updated")
    return std::ranges::any_of(
        uris, [updated = text_at("uri")](const std::string& uri) { return updated.starts_with(uri); });
  return std::ranges::any_of(kListTopics, [&](const auto& topic) {
    return (lists & only(topic.first)).any() && notification.method == change_of(topic.first);
  });
}

Watch::Watch(Link& link, Topics topics, net::Task on_started, OnEvent on_event)
    : link_(link),
      topics_(std::move(topics)),
      on_event_(std::move(on_event)),
      opened_(link.loop(), [this] { on_opened(); }),
      subscribe_(link),
      started_(link.loop(), std::move(on_started)),
      retry_(link.loop(), [this] { link_.await(opened_); }) {
  link.events.add(*this);
  link.await(opened_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Watch::~Watch() {
  unlink();
  for (const std::string& uri : std::span(topics_.uris).first(subscribed_)) link_.events.discount(uri);
  link_.events.connect();
}

void Watch::restart() {
  subscribed_ = 0;
  // A server may lose every session as soon as it is asked to subscribe.
  if (std::exchange(was_restarted_, true) && !has_started_) {
    on_response(lost_answer());
  } else {
    try_again();
  }
}

void Watch::try_again() {
  constexpr Duration kSteady = std::chrono::seconds(10);
  opened_.cancel();
  subscribe_.cancel();
  stream_.reset();
  slot_.reset();
  if (link_.loop().now() - std::exchange(subscribed_at_, net::Clock::time_point::max()) > kSteady)
    back_off_.reset();
  retry_.set(back_off_.next());
}

void Watch::on_opened() {
  if (opened_.value) {
    on_response(*opened_.value);
  } else if (!link_.is_ready()) {
    link_.await(opened_);
  } else if (link_.has_session()) {
    topics_.tasks.clear();
    subscribe_next();
  } else {
    listen();
  }
}

void Watch::listen() {
  auto slot = link_.server().occupy();
  if (!slot) {
    on_response(link_.server().too_busy());
  } else if (!has_started_ && link_.events.watches() > kMostStreams) {
    on_response(Response::of(
        {200, mcp::kInvalidParams,
         fmt::format("a client may have {} subscriptions with this server; end some", kMostStreams)}));
  } else {
    slot_ = std::make_shared<Server::Slot>(std::move(*slot));
    const Call call{{link_.new_id(), "subscriptions/listen",
                     link_.client().profile.with_meta(json::with({}, "notifications", topics_.filter()))},
                    link_.client().sender};
    stream_ = link_.post(call, call, *this);
  }
}

void Watch::subscribe_next() {
  if (subscribed_ == topics_.uris.size()) {
    on_subscribed();
    return;
  }
  const auto done = [this](Response response) {
    if (!response.result.empty()) {
      link_.events.count(topics_.uris[subscribed_++]);
    } else if (response.is_refusal()) {
      refusal_ = std::move(response);
      topics_.uris.erase(topics_.uris.begin() + static_cast<std::ptrdiff_t>(subscribed_));
    } else {
      on_response(std::move(response));
      return;
    }
    subscribe_next();
  };
  subscribe_.post(
      {link_.new_id(), "resources/subscribe", json::with({}, "uri", json::quote(topics_.uris[subscribed_]))},
      kSubscribeTime, done);
}

void Watch::on_subscribed() {
  subscribed_at_ = link_.loop().now();
  if (!std::exchange(has_started_, true)) {
    started_.schedule();
    return;
  }
  // Anything may have changed while nobody was listening.
  for (const auto& [list, key] : kListTopics) {
    const Message change{.method = std::string(change_of(list))};
    if (topics_.include(change) && link_.offers(mcp::kind_of(list).key)) tell(change);
  }
}

void Watch::on_message(Message message) {
  if (message.method == "notifications/subscriptions/acknowledged") {
    const Topics taken = Topics::of(json::parse(message.params).value()["notifications"]);
    keep_only(topics_.uris, taken.uris);
    keep_only(topics_.tasks, taken.tasks);
    on_subscribed();
  } else if (!message.id && topics_.include(message)) {
    if (message.changes_list()) link_.forget_lists();
    const auto meta = json::find_span(message.params, {"_meta"});
    message.params = json::splice(message.params, {{meta, json::without(meta, {mcp::kSubscriptionKey})}});
    tell(message);
  }
}

void Watch::on_response(Response response) {
  // A server that has no subscriptions, or a gate that refuses this one, would say the same again.
  const bool is_final = response.is_refusal() && response.error_code() != mcp::kInternalError;
  if (!response.error.empty() && response.error_code() != mcp::kNotConnected) refusal_ = std::move(response);
  if (!std::exchange(has_started_, true)) started_.schedule();
  if (!is_final) {
    try_again();
    return;
  }
  stream_.reset();
  slot_.reset();
  topics_.uris.resize(subscribed_);
  topics_.tasks.clear();
}

}  // namespace callgate::router
