#include "link.h"

#include <fmt/format.h>

#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::router {
namespace {

/// Takes a call to its server once the link is ready, and once more if the server had lost the session.
class Delivery final : public Stage {
 public:
  Delivery(Link& link, Call call, Receiver& receiver)
      : Stage(receiver),
        link_(link),
        call_(std::move(call)),
        opened_(link.loop(), [this] { on_opened(); }),
        listed_(link.loop(), [this] { start(); }) {
    ++link.calls;
  }

  void start() {
    if (call_.method == "tools/call" && link_.events.offer_roots()) link_.ping_first();
    const bool is_new = call_.resumes_from.empty();
    if (is_new && !link_.is_ready()) {
      link_.await(opened_);
    } else if (is_new && needs_tools() && !std::exchange(has_asked_for_tools_, true)) {
      link_.listing(mcp::List::tools).await(listed_);
    } else if (is_new && link_.client().profile.is_stateless() == link_.has_session()) {
      follow(link_.has_session() ? HeldCall::send(link_, call_, *this)
                                 : router::start<AskingCall>(link_, call_, *this));
    } else {
      follow(link_.post(call_, call_, *this));
    }
  }

 private:
  /// Only a tool's schema says which of its arguments must be repeated in headers.
  [[nodiscard]] bool needs_tools() const {
    return !link_.has_session() && !call_.has_mirror && call_.method == "tools/call" &&
           link_.gate() != nullptr && link_.gate()->upstream().reads_mirror() &&
           !link_.listing(mcp::List::tools).is_known();
  }

  void on_opened() {
    if (opened_.value) {
      respond(*opened_.value);
    } else {
      start();
    }
  }

  void on_message(Message message) override {
    if (message.changes_list()) link_.forget_lists();
    Stage::on_message(std::move(message));
  }

  void on_response(Response response) override {
    if (response.status != 404 || !response.was_turned_away || std::exchange(was_repeated_, true)) {
      respond(std::move(response));
      return;
    }
    follow({});
    start();
  }

  void cancel() override {
    --link_.calls;
    opened_.cancel();
    listed_.cancel();
    Stage::cancel();
  }

  Link& link_;
  Call call_;
  Link::OpenWaiter opened_;
  Listing::EntriesWaiter listed_;
  bool has_asked_for_tools_ = false;
  bool was_repeated_ = false;
};

/// The router writes the protocol's headers itself. A reload may have changed the rest since they came.
bool is_passed(std::string_view header, const Server& server, bool is_merged) {
  return gate::is_header_among(header, kCommonHeaders) ||
         (!is_merged && text::iequals(header, "Authorization")) ||
         gate::is_header_among(header, server.passed_headers);
}

/// What a message that nobody waits for is counted by.
struct UnattendedClaims {
  std::shared_ptr<const void> link;
  Server::Slot slot;
};

}  // namespace

net::FlowPtr Link::send(Call call, Receiver& receiver) {
  return server_->has_accounts ? send_with_account(*this, std::move(call), receiver)
                               : deliver(std::move(call), receiver);
}

net::FlowPtr Link::deliver(Call call, Receiver& receiver) {
  return start<Delivery>(*this, std::move(call), receiver);
}

net::FlowPtr Link::post(const Message& message, const Call& call, Receiver& receiver) {
  gate::Request request = request_to(gate::Verb::post, *call.sender);
  request.body = message.text();
  request.has_mirror = call.has_mirror && version_ == mcp::kFirstStateless;
  if (version_ == mcp::kFirstStateless) add_mirror(request.headers, message, call);
  return net::FlowPtr(std::make_shared<ReplyReader>(*this, std::move(request), message.id, call, receiver));
}

net::FlowPtr Link::listen(Receiver& receiver) {
  return net::FlowPtr(
      std::make_shared<ReplyReader>(*this, request_to(gate::Verb::listen), mcp::Id(), Call(), receiver));
}

void Link::tell(std::string message, std::size_t most) {
  if (!has_session() || gate() == nullptr) return;
  gate::Request request = request_to(gate::Verb::post);
  request.lease = Lease(account());
  // The open requests may be waiting for just such a message, so those have as many places again.
  auto slot = server_->occupy(2);
  if (static_cast<std::size_t>(unattended_.use_count()) > most || !slot ||
      !request.lease.cover(message.size())) {
    log::info("dropped a message of {} to {}, which has too many on their way", client_.sender->caller->name,
              server_->name);
    return;
  }
  request.claims = std::make_shared<UnattendedClaims>(unattended_, std::move(*slot));
  request.body = std::move(message);
  gate()->submit_unattended(std::move(request));
}

void Link::answer(const mcp::Id& question, const Response& response) {
  const auto asker =
      std::ranges::find_if(asking_calls, [&](const AskingCall& call) { return call.has_asked(question); });
  if (asker != asking_calls.end()) {
    asker->take_answer(question, response);
  } else {
    tell(response.text(question));
  }
}

void Link::refuse(const Message& question) {
  answer(question.id, Response::of({200, mcp::kMethodNotFound, "the client cannot take this request"}));
}

gate::Request Link::request_to(gate::Verb verb, const Sender& sender) const {
  gate::Request request{.verb = verb,
                        .headers = gate::media_headers(verb),
                        .caller = sender.caller,
                        .address = sender.address,
                        .has_mirror = false,
                        .client_session = client_.session};
  Headers& headers = request.headers;
  if (!version_.empty()) headers.add(mcp::kVersionHeader, version_);
  for (const auto [name, value] : sender.headers) {
    if (is_passed(name, *server_, client_.group->merges)) headers.add(name, value);
  }
  if (session_.empty()) {
    // A server may speak `initialize` and yet keep no session, whose id would say this.
    request.can_elicit = client_.can_elicit;
  } else {
    request.session = session_;
  }
  return request;
}

void Link::add_mirror(Headers& headers, const Message& message, const Call& call) {
  headers.add(mcp::kMethodHeader, message.method);
  if (const auto key = mcp::look_up_method(message.method).name_key; !key.empty())
    headers.add(mcp::kNameHeader,
                mcp::encode_header_value(json::unquote(json::find_span(message.params, {key}))));
  if (message.method != "tools/call") return;
  if (!call.has_mirror) {
    listing(mcp::List::tools).add_param_headers(headers, message.params);
    return;
  }
  for (const auto [name, value] : call.sender->headers) {
    if (text::istarts_with(name, mcp::kParamHeaderPrefix)) headers.add(name, value);
  }
}

Response Link::unavailable() const {
  return Response::of(
      {503, mcp::kInternalError, fmt::format("the server {} is no longer offered to you", server_->name)});
}

Listing& Link::listing(mcp::List list) {
  auto& listing = listings_.at(static_cast<std::size_t>(list));
  if (!listing) listing = std::make_unique<Listing>(*this, mcp::kind_of(list));
  return *listing;
}

AccountWatch& Link::account_watch() {
  if (!account_watch_) account_watch_ = std::make_unique<AccountWatch>(*this);
  return *account_watch_;
}

void Link::forget_lists() {
  for (const auto& listing : listings_) {
    if (listing) listing->forget();
  }
}

}  // namespace callgate::router
