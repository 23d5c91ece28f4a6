#include "watch.h"

#include <algorithm>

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
constexpr Duration kSubscribeTime = std::chrono::seconds(30);

std::string uri_params(std::string_view uri) {
  return json::with({}, "uri", json::quote(uri));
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

Watch::Watch(Link& link, Topics topics, net::Task on_started, OnNews on_news)
    : link_(link),
      topics_(std::move(topics)),
      on_news_(std::move(on_news)),
      opened_(link.loop(), [this] { on_opened(); }),
      subscribe_(link),
      started_(link.loop(), std::move(on_started)),
      retry_(link.loop(), [this] { link_.await(opened_); }) {
  link.news.add(*this);
  link.await(opened_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Watch::~Watch() {
  unlink();
  for (const std::string& uri : topics_.uris) {
    if (!link_.news.is_subscribed_to(uri))
      link_.tell(Message{link_.new_id(), "resources/unsubscribe", uri_params(uri)}.text());
  }
  link_.news.connect();
}

void Watch::restart() {
  constexpr Duration kSteady = std::chrono::seconds(10);
  opened_.cancel();
  subscribe_.cancel();
  stream_.reset();
  if (link_.loop().now() - std::exchange(subscribed_at_, net::Clock::time_point::max()) > kSteady)
    back_off_.reset();
  retry_.set(back_off_.next());
}

void Watch::on_opened() {
  if (opened_.value) {
    on_response(*opened_.value);
  } else if (link_.has_session()) {
    topics_.tasks.clear();
    subscribe_from(0);
  } else {
    const std::string params =
        link_.client().profile.with_meta(json::with({}, "notifications", topics_.filter()));
    stream_ = link_.post({link_.new_id(), "subscriptions/listen", params},
                         Call{.sender = link_.client().sender}, *this);
  }
}

void Watch::subscribe_from(std::size_t next) {
  if (next == topics_.uris.size()) {
    on_subscribed();
    return;
  }
  subscribe_.post({link_.new_id(), "resources/subscribe", uri_params(topics_.uris[next])}, kSubscribeTime,
                  [this, next](Response response) {
                    if (!response.result.empty()) {
                      subscribe_from(next + 1);
                    } else if (response.is_refusal()) {
                      refusal_ = std::move(response);
                      topics_.uris.erase(topics_.uris.begin() + static_cast<std::ptrdiff_t>(next));
                      subscribe_from(next);
                    } else {
                      on_response(std::move(response));
                    }
                  });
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
    std::erase_if(topics_.uris, [&](const std::string& uri) { return !text::is_among(uri, taken.uris); });
    std::erase_if(topics_.tasks, [&](const std::string& task) { return !text::is_among(task, taken.tasks); });
    on_subscribed();
  } else if (!message.id && topics_.include(message)) {
    if (message.method.ends_with("/list_changed")) link_.forget_lists();
    const auto meta = json::find_span(message.params, {"_meta"});
    message.params = json::splice(message.params, {{meta, json::without(meta, {mcp::kSubscriptionKey})}});
    tell(message);
  }
}

void Watch::on_response(Response response) {
  // A server that has no subscriptions, or a gate that refuses this one, would say the same again.
  const bool is_final = response.is_refusal() && response.error_code() != mcp::kInternalError;
  if (!response.error.empty()) refusal_ = std::move(response);
  if (!std::exchange(has_started_, true)) started_.schedule();
  if (!is_final) {
    restart();
    return;
  }
  stream_.reset();
  topics_.uris.clear();
  topics_.tasks.clear();
}

}  // namespace callgate::router
