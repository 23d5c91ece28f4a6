#include "merged_call.h"

#include <fmt/core.h>

#include "callgate/json/spans.h"
#include "callgate/router/renaming.h"

namespace callgate::router {
namespace {

class MergedCall final : public Stage {
 public:
  MergedCall(Link& link, Call call, Receiver& receiver)
      : Stage(receiver), link_(link), call_(std::move(call)), listed_(link.loop(), [this] { send(); }) {}

  void start() {
    const Server& server = link_.server();
    occupancy_.reset(server.requests.get());
    count_ = server.requests;
    if (++*occupancy_ > server.max_requests && server.max_requests != 0) {
      respond(Response::of({503, mcp::kInternalError,
                            fmt::format("{} has {} requests open; retry, or raise its max_requests",
                                        server.name, server.max_requests)}));
      return;
    }
    address_ = Address::in(call_).value_or(Address{});
    shown_ = json::unquote(address_.literal);
    if (is_cut() && !listing().own_name(shown_)) {
      listing().await(listed_);
    } else {
      send();
    }
  }

 private:
  [[nodiscard]] bool is_cut() const {
    return address_.kind <= Address::Kind::prompt && Names::may_be_cut(shown_);
  }
  [[nodiscard]] Listing& listing() const {
    return link_.listing(address_.kind == Address::Kind::tool ? mcp::List::tools : mcp::List::prompts);
  }

  void send() {
    const Names& names = link_.server().names;
    auto own = is_cut() ? listing().own_name(shown_) : std::nullopt;
    if (!own) own = address_.on(names, shown_);
    call_.params =
        with_own_task(json::splice(call_.params, {{address_.literal, json::quote(own.value_or(""))}}), names);
    follow(link_.send(std::move(call_), *this));
  }

  void on_message(Message message) override {
    if (may_show(message)) {
      show(message, link_.server().names);
      Stage::on_message(std::move(message));
    } else {
      link_.refuse(message);
    }
  }

  void on_response(Response response) override {
    occupancy_.reset();
    show(response, link_.server().names);
    respond(std::move(response));
  }

  void cancel() override {
    listed_.cancel();
    Stage::cancel();
  }

  Link& link_;
  Call call_;
  Address address_{};
  std::string shown_;
  Listing::EntriesWaiter listed_;
  /// It keeps the count alive through a reload.
  std::shared_ptr<const void> count_;
  gate::Occupancy occupancy_;
};

}  // namespace

std::optional<Address> Address::in(const Message& request) {
  const std::string_view method = request.method;
  const auto at = [&request](Kind kind, std::initializer_list<std::string_view> keys) {
    return Address{kind, json::find_span(request.params, keys)};
  };
  if (method == "tools/call") return at(Kind::tool, {"name"});
  if (method == "prompts/get") return at(Kind::prompt, {"name"});
  if (text::is_among(method, {"resources/read", "resources/subscribe", "resources/unsubscribe"}))
    return at(Kind::uri, {"uri"});
  if (method.starts_with("tasks/")) return at(Kind::task, {"taskId"});
  if (method != "completion/complete") return std::nullopt;
  const Address resource = at(Kind::uri, {"ref", "uri"});
  return resource.literal.empty() ? at(Kind::prompt, {"ref", "name"}) : resource;
}

std::optional<std::string> Address::on(const Names& names, std::string_view shown) const {
  if (kind == Kind::uri) return names.own_uri(shown);
  return kind == Kind::task ? names.own_token(shown) : names.own_name(shown);
}

net::FlowPtr send_merged(Link& link, Call call, Receiver& receiver) {
  return start<MergedCall>(link, std::move(call), receiver);
}

}  // namespace callgate::router
