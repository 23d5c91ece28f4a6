#include "callgate/approval/webhook.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/approval/request.h"
#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/json/tree.h"
#include "callgate/os/log.h"
#include "callgate/secrets/detector.h"

namespace callgate::approval {
namespace {

/// In `plain_text` nothing is markup. `<` is written as JSON escapes it even so, for services that only
/// imitate Slack.
json::Tree slack_section(std::string_view words) {
  constexpr std::size_t kLongest = 2900;
  std::string inert;
  for (const char c : words) inert += c == '<' ? "\\u003c" : std::string(1, c);
  return {{"type", "section"},
          {"text", {{"type", "plain_text"}, {"emoji", false}, {"text", text::excerpt(inert, kLongest)}}}};
}

json::Tree slack_body(const store::Approval& request, const std::string& link) {
  const std::string arguments = arguments_json(request, Detail::masked);
  const std::string who = fmt::format("{} wants to call {} on {}.", about(request, "caller"),
                                      secrets::mask_name(about(request, "tool")), about(request, "server"));
  const std::string until = TimeZone().format(request.expires);
  // `text` and the link are read as markup, so they have nothing of the agent's.
  json::Tree next_step = slack_section(
      fmt::format("Before {}, read all of it with: callgate approvals show {}", until, request.id));
  if (!link.empty())
    next_step["text"] = {{"type", "mrkdwn"},
                         {"verbatim", true},
                         {"text", fmt::format("<{}|Read all of it and decide> before {}", link, until)}};
  const std::string call = arguments.empty() ? "The arguments are too large to show here."
                                             : json::restyle(arguments, json::Layout::indented);
  return {
      {"text", fmt::format("callgate: request {} needs approval", request.id)},
      {"unfurl_links", false},
      {"blocks", json::Tree::array({slack_section(text::printable(who)), slack_section(call), next_step})}};
}

json::Tree webhook_body(const store::Approval& request, const WebhookSettings& settings) {
  const std::string link = settings.console.empty() ? "" : settings.console + "/#/approvals/" + request.id;
  if (settings.for_slack) return slack_body(request, link);
  json::Tree data = to_json(request, Detail::masked);
  if (!link.empty()) data["url"] = link;
  return {{"type", "approval.requested"}, {"timestamp", format_instant(request.created)}, {"data", data}};
}

}  // namespace

std::string sign_webhook(std::string_view key, std::string_view id, std::int64_t seconds,
                         std::string_view body) {
  return "v1," + crypto::to_base64(crypto::hmac_sha256(key, fmt::format("{}.{}.{}", id, seconds, body)));
}

class Webhook::Delivery final : net::HttpClient::Receiver {
 public:
  Delivery(Webhook& webhook, const store::Approval& request)
      : webhook_(webhook),
        request_(request.id),
        body_(json::dump(webhook_body(request, webhook.settings_))),
        useless_after_(webhook.loop_.now() + (request.expires - request.created)) {
    attempt();
  }

  bool attempting = false;
  bool over = false;

 private:
  void attempt() {
    const WebhookSettings& settings = webhook_.settings_;
    const std::string id = "msg_" + request_;
    const auto seconds =
        std::chrono::duration_cast<std::chrono::seconds>(wall_clock().time_since_epoch()).count();
    head_.clear();
    append(head_, fmt::format(
                      "POST {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: callgate\r\nContent-Type: "
                      "application/json\r\nContent-Length: {}\r\nwebhook-id: {}\r\nwebhook-timestamp: {}\r\n",
                      settings.url.target, settings.url.authority(), body_.size(), id, seconds));
    if (!settings.key.empty())
      append_field(head_, "webhook-signature", sign_webhook(settings.key, id, seconds, body_));
    if (settings.url.has_userinfo) append_field(head_, "Authorization", settings.url.basic_credential());
    append(head_, "\r\n");
    attempting = true;
    timeout_.set(kTimeout);
    flow_ = webhook_.client_.send(view(head_), body_, *this);
  }

  void on_response(net::HttpHead& head) override {
    constexpr int kGone = 410;
    wait_ = std::max(wait_, net::retry_after(head.headers, kLongestRetry));
    if (head.status == kGone) useless_after_ = {};
    end(head.status / 100 == 2 ? "" : fmt::format("it answered HTTP {}", head.status));
  }
  void on_body(std::string_view /*piece*/, bool /*last*/) override {}
  void on_error(std::string_view error, bool /*sent*/) override { end(std::string(error)); }

  void end(const std::string& error) {
    flow_.reset();
    timeout_.cancel();
    attempting = false;
    over = error.empty() || webhook_.loop_.now() + wait_ >= useless_after_;
    if (!error.empty()) {
      log::warn("the webhook at {} did not take request {}: {}; {}", webhook_.settings_.url.origin(),
                request_, error, over ? "giving up" : "trying again in " + format_duration(wait_));
    }
    if (!over) retry_.set(std::exchange(wait_, std::min<Duration>(wait_ * 3, kLongestRetry)));
  }

  Webhook& webhook_;
  std::string request_;
  std::string body_;
  Buffer head_;
  net::Clock::time_point useless_after_;
  Duration wait_ = kFirstRetry;
  net::FlowPtr flow_;
  net::Timer timeout_{webhook_.loop_, [this] { end("no answer within " + format_duration(kTimeout)); }};
  net::Timer retry_{webhook_.loop_, [this] { attempt(); }};
};

Webhook::Webhook(net::Loop& loop, WebhookSettings settings)
    : loop_(loop), settings_(std::move(settings)), client_(loop, settings_.destination) {}

Webhook::~Webhook() = default;

void Webhook::announce(const store::Approval& request) {
  deliveries_.remove_if([](const Delivery& delivery) { return delivery.over; });
  if (deliveries_.size() < kMostUndelivered) {
    deliveries_.emplace_back(*this, request);
  } else {
    log::warn("request {} was not sent to the webhook, which has {} others still to take", request.id,
              kMostUndelivered);
  }
}

bool Webhook::busy() const {
  return std::ranges::any_of(deliveries_, &Delivery::attempting);
}

}  // namespace callgate::approval
