#include <fmt/format.h>

#include <list>

#include "callgate/base/crypto.h"
#include "callgate/gate/http_rules.h"
#include "callgate/gate/own_messages.h"
#include "callgate/mcp/mirror.h"
#include "channels.h"

namespace callgate::upstream {
namespace {

using gate::Failure;

/// The client's headers, less those that the old transport sets itself or does not know.
Headers headers_for_stream(const Headers& theirs) {
  Headers headers{{"Accept", "text/event-stream"}};
  for (const auto [name, value] : mcp::without_mirror(theirs)) {
    if (!text::iequals(name, "Accept") && !text::iequals(name, "Content-Type")) headers.add(name, value);
  }
  return headers;
}

Failure refusal_of(const gate::ReplyHead& head, std::string_view what) {
  return {.status = head.status >= 400 ? head.status : 502,
          .message = fmt::format("the server answered HTTP {} to {}", head.status, what),
          .challenge = std::string(head.headers.find("WWW-Authenticate").value_or(""))};
}

/// One message's POST, whose answer says no more than whether it was taken.
class Post final : public gate::UpstreamSink {
 public:
  explicit Post(Channel::Sent sent) : sent_(std::move(sent)) {}

  net::FlowPtr flow;
  bool ended = false;

 private:
  void on_head(gate::ReplyHead head) override {
    if (head.status < 300) {
      tell(nullptr);
    } else {
      const Failure failure = refusal_of(head, "a message");
      tell(&failure);
    }
  }
  void on_piece(std::string_view /*piece*/) override {}
  void on_message(std::string_view /*rest*/, const mcp::EventFields& /*fields*/) override {}
  void on_end() override { ended = true; }
  void on_failure(const Failure& failure) override {
    tell(&failure);
    ended = true;
  }

  void tell(const Failure* failure) {
    if (sent_) std::exchange(sent_, nullptr)(failure);
  }

  Channel::Sent sent_;
};

class OldSseChannel final : public Channel,
                            public std::enable_shared_from_this<OldSseChannel>,
                            gate::UpstreamSink {
 public:
  /// POSTs that the server has not finished answering.
  static constexpr std::size_t kMostPosts = 1024;

  OldSseChannel(net::Loop& loop, HttpUpstream& http, const Settings& settings, Budget& budget,
                const gate::Request& first, Listener& listener)
      : http_(http),
        credentials_(first.credentials),
        url_(credentials_ && credentials_->url ? *credentials_->url : settings.target.url),
        listener_(&listener),
        event_(settings.max_message, first.caller->account_in(budget)),
        endpoint_timeout_(loop, [this] {
          refuse_transport({.message = "the server's stream named no endpoint in time"});
        }) {
    endpoint_timeout_.set(settings.target.destination.connect_timeout);
    auto opening = gate::OwnMessages::open_stream();
    opening.readdress(headers_for_stream(first.headers), credentials_);
    stream_ = http_.send_to(url_, std::move(opening), *this, name_);
  }

  void send(gate::Judged judged, Sent sent) override {
    posts_.remove_if([](const Post& post) { return post.ended; });
    if (posts_.size() + early_.size() >= kMostPosts) {
      const Failure failure{503, "the server is not taking its messages; retry later", false};
      sent(&failure);
    } else if (!endpoint_) {
      early_.emplace_back(std::move(judged), std::move(sent));
    } else {
      if (judged.request().credentials) credentials_ = judged.request().credentials;
      judged.readdress(mcp::headers_for_post(judged.request().headers), credentials_);
      Post& post = posts_.emplace_back(std::move(sent));
      post.flow = http_.send_to(*endpoint_, std::move(judged), post, name_);
    }
  }

  [[nodiscard]] std::string label() const override { return url_.origin(); }
  void pause() override { stream_.pause(); }
  void resume() override { stream_.resume(); }
  void cancel() override {
    listener_ = nullptr;
    endpoint_timeout_.cancel();
    stream_.reset();
    for (Post& post : posts_) post.flow.reset();
  }

 private:
  void on_head(gate::ReplyHead head) override {
    if (head.status == 200 && head.body == gate::Body::events) return;
    Failure failure =
        refusal_of(head, "the GET that opens an old-style stream; check that --upstream is its SSE endpoint");
    if (failure.challenge.empty() && failure.status < 500) failure.status = 502;
    refuse_transport(std::move(failure));
  }
  void on_piece(std::string_view piece) override { event_.add(piece); }

  void on_message(std::string_view rest, const mcp::EventFields& fields) override {
    const auto self = shared_from_this();
    event_.add(rest);
    auto event = event_.take();
    if (fields.name == "endpoint") {
      take_endpoint(text::trim(event.text()));
    } else if (endpoint_ && gate::is_message_event(fields)) {
      listener_->on_message(std::move(event));
    }
  }

  void take_endpoint(std::string_view reference) {
    endpoint_timeout_.cancel();
    endpoint_ = url_.resolve(reference);
    if (!endpoint_ || !endpoint_->same_origin(url_)) {
      close({.message = fmt::format("the server named an endpoint outside {}, where callgate sends nothing; "
                                    "give --upstream the name that the server calls itself by",
                                    url_.origin()),
             .sent = !posts_.empty()});
      return;
    }
    for (auto& [judged, sent] : std::exchange(early_, {})) send(std::move(judged), std::move(sent));
  }

  void on_end() override {
    on_failure({.message = "the server closed its stream; the call may or may not have run"});
  }
  void on_failure(const Failure& failure) override {
    if (endpoint_) {
      close({.message = failure.message});
    } else {
      refuse_transport(failure);
    }
  }

  void refuse_transport(Failure failure) {
    failure.sent = false;
    failure.other_transport = true;
    close(failure);
  }

  void close(const Failure& failure) {
    const auto self = shared_from_this();
    Listener* listener = listener_;
    cancel();
    if (listener != nullptr) listener->on_closed(failure);
  }

  HttpUpstream& http_;
  std::string name_ = crypto::to_hex(crypto::random_bytes(12));
  /// The caller's latest credentials also go with callgate's own messages.
  gate::CredentialsPtr credentials_;
  Url url_;
  Listener* listener_;
  mcp::MessageBuffer event_;
  std::optional<Url> endpoint_;
  net::Timer endpoint_timeout_;
  net::FlowPtr stream_;
  std::vector<std::pair<gate::Judged, Sent>> early_;
  std::list<Post> posts_;
};

}  // namespace

OpenChannel old_sse_channels(net::Loop& loop, HttpUpstream& http, const Settings& settings, Budget& budget) {
  return [&](const gate::Request& first, Channel::Listener& listener) {
    return std::make_shared<OldSseChannel>(loop, http, settings, budget, first, listener);
  };
}

}  // namespace callgate::upstream
