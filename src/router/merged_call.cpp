#include "merged_call.h"

#include <fmt/format.h>

#include "callgate/base/crypto.h"
#include "callgate/json/spans.h"
#include "callgate/router/renaming.h"

namespace callgate::router {
namespace {

class MergedCall final : public Stage {
 public:
  MergedCall(Link& link, Call call, Address address, Receiver& receiver)
      : Stage(receiver),
        link_(link),
        call_(std::move(call)),
        id_(call_.id),
        address_(std::move(address)),
        listed_(link.loop(), [this] { send(); }) {}

  void start() {
    slot_ = link_.server().occupy();
    if (!slot_) {
      respond(link_.server().too_busy());
    } else if (!call_.resumes_from.empty()) {
      follow(link_.send(std::move(call_), *this));
    } else if (is_cut() && !listing().own_name(address_.shown)) {
      listing().await(listed_);
    } else {
      send();
    }
  }

 private:
  [[nodiscard]] bool is_cut() const {
    return address_.kind <= Address::Kind::prompt && Names::may_be_cut(address_.shown);
  }
  [[nodiscard]] Listing& listing() const {
    return link_.listing(address_.kind == Address::Kind::tool ? mcp::List::tools : mcp::List::prompts);
  }

  void send() {
    const Names& names = link_.server().names;
    auto own = is_cut() ? listing().own_name(address_.shown) : std::nullopt;
    if (!own) own = address_.on(names);
    call_.params.replace(address_.offset, address_.size, json::quote(own.value_or("")));
    call_.params = with_own_task(std::move(call_.params), names);
    call_.client_resumes = !link_.client().profile.is_stateless();
    if (text::contains(call_.params, "Token"))
      progress_token_ = mcp::Id::from_text(json::find_span(call_.params, {"_meta", "progressToken"}));
    follow(link_.send(std::move(call_), *this));
  }

  void on_position(const std::string& event, const std::string& retry) override {
    if (link_.has_session())
      Stage::on_position(Position{link_.session_tag(), id_, event}.shown(link_.server().names), retry);
  }

  void on_message(Message message) override {
    // Progress under another token could pass for that of another server's call.
    if (message.method == "notifications/progress" && progress_token_ &&
        mcp::Id::from_text(json::find_span(message.params, {"progressToken"})) != progress_token_)
      return;
    if (may_show(message)) {
      show(message, link_.server().names, link_.session_tag());
      Stage::on_message(std::move(message));
    } else {
      link_.refuse(message);
    }
  }

  void on_response(Response response) override {
    slot_.reset();
    if (!response.error.empty() && !response.is_refusal())
      response.error = json::with(
          response.error, "message",
          json::quote(fmt::format("{} failed: {}", link_.server().name, response.error_message())));
    show(response, link_.server().names);
    respond(std::move(response));
  }

  void cancel() override {
    listed_.cancel();
    Stage::cancel();
  }

  Link& link_;
  Call call_;
  mcp::Id id_;
  mcp::Id progress_token_;
  Address address_;
  Listing::EntriesWaiter listed_;
  std::optional<Server::Slot> slot_;
};

}  // namespace

std::optional<Address> Address::in(const Message& request) {
  const std::string_view method = request.method;
  const auto at = [&request](Kind kind, std::initializer_list<std::string_view> keys) {
    const auto literal = json::find_span(request.params, keys);
    return Address{kind, json::unquote(literal),
                   literal.empty() ? 0 : static_cast<std::size_t>(literal.data() - request.params.data()),
                   literal.size()};
  };
  if (method == "tools/call") return at(Kind::tool, {"name"});
  if (method == "prompts/get") return at(Kind::prompt, {"name"});
  if (text::is_among(method, {"resources/read", "resources/subscribe", "resources/unsubscribe"}))
    return at(Kind::uri, {"uri"});
  if (method.starts_with("tasks/")) return at(Kind::task, {"taskId"});
  if (method != "completion/complete") return std::nullopt;
  const Address resource = at(Kind::uri, {"ref", "uri"});
  return resource.size == 0 ? at(Kind::prompt, {"ref", "name"}) : resource;
}

std::optional<std::string> Address::on(const Names& names) const {
  if (kind == Kind::uri) return names.own_uri(shown);
  return kind == Kind::task ? names.own_token(shown) : names.own_name(shown);
}

std::string Position::shown(const Names& names) const {
  return names.token(fmt::format("{}:{}:{}", session_tag, crypto::to_base64url(request.text()), event));
}

Position Position::parse(std::string_view own) {
  const auto parts = text::split(own, ':');
  if (parts.size() < 3) return {};
  return {std::string(parts[0]), mcp::Id::from_text(crypto::from_base64url(parts[1]).value_or("")),
          std::string(own.substr(parts[0].size() + parts[1].size() + 2))};
}

net::FlowPtr send_merged(Link& link, Call call, Address address, Receiver& receiver) {
  return start<MergedCall>(link, std::move(call), std::move(address), receiver);
}

}  // namespace callgate::router
