#include "account_call.h"

#include <fmt/format.h>

#include "callgate/json/writer.h"
#include "link.h"

namespace callgate::router {
namespace {

constexpr std::string_view kConnectKey = "callgate/connect";

bool is_not_connected(const Response& response) {
  return response.error_code() == mcp::kNotConnected;
}

class AccountCall final : public Stage {
 public:
  AccountCall(Link& link, Call call, Receiver& receiver)
      : Stage(receiver),
        link_(link),
        call_(std::move(call)),
        method_(call_.method),
        timer_(link.loop(), [this] { probe(); }) {}

  void start() {
    const auto given = [this](std::string_view key) { return json::find_span(call_.params, {key}); };
    const auto answer = json::find_span(given("inputResponses"), {kConnectKey});
    is_connect_ = method_ == "tools/call" && json::unquote(given("name")) == kConnectTool;
    takes_result_ = method_ == "tools/call" && given("task").empty();
    may_elicit_ = answer.empty() && given("requestState").empty();
    // A client sends the call again as soon as it has opened the link, when its user has yet to sign in.
    const bool waits = json::find_span(answer, {"action"}) == R"("accept")" && link_.gate() != nullptr;
    if (waits) gives_up_ = link_.loop().now() + link_.gate()->settings().approval_wait;
    if (!answer.empty()) call_.params = json::without(call_.params, {"inputResponses"});
    if (is_connect_ || waits) {
      probe();
    } else {
      follow(link_.deliver(std::move(call_), *this));
    }
  }

 private:
  void probe() {
    const Profile& profile = link_.client().profile;
    is_probing_ = true;
    follow(link_.deliver(
        {{link_.new_id(), "tools/list", profile.is_stateless() ? profile.with_meta({}) : "{}"}, call_.sender},
        *this));
  }

  void on_response(Response response) override {
    const bool was_probing = std::exchange(is_probing_, false);
    if (is_not_connected(response) && was_probing && link_.loop().now() < gives_up_) {
      follow({});
      timer_.set(AccountWatch::kLookInterval);
      on_keep_alive();
    } else if (is_not_connected(response) && link_.gate() != nullptr) {
      respond(stand_in(link_.gate()->upstream().link_for(*link_.client().sender->caller)));
    } else if (was_probing && !is_connect_) {
      follow(link_.deliver(std::move(call_), *this));
    } else if (was_probing && response.status < 500) {
      respond(tool_result(
          fmt::format("Your account at {} is connected. List the tools again to see what it offers.",
                      link_.server().name)));
    } else {
      respond(std::move(response));
    }
  }

  void cancel() override {
    timer_.cancel();
    Stage::cancel();
  }

  [[nodiscard]] Response empty_list(const mcp::ListKind& kind) const {
    const std::string tool =
        json::Members()
            .text("name", kConnectTool)
            .text("description",
                  fmt::format("Connects the user's own account at {}. Its other tools appear after that.",
                              link_.server().name))
            .raw("inputSchema", R"({"type":"object"})")
            .object();
    Response list{json::with({}, kind.key, kind.list == mcp::List::tools ? "[" + tool + "]" : "[]")};
    if (link_.client().profile.is_stateless()) adapt_for_stateless(list, method_);
    return list;
  }

  /// The link is never taken from the response, which a server could have forged.
  Response stand_in(const std::string& url) {
    if (const auto* kind = std::ranges::find(mcp::kLists, method_, &mcp::ListKind::method);
        kind != mcp::kLists.end())
      return empty_list(*kind);
    const std::string words = fmt::format(
        "Your account at {} is not connected. Ask the user to open {} in a browser, and then try again.",
        link_.server().name, url);
    if (!has_rounds(method_)) return Response::of({200, mcp::kNotConnected, words});
    const Profile& profile = link_.client().profile;
    const Message question{
        {},
        "elicitation/create",
        json::Members()
            .word("mode", "url")
            .text("url", url)
            .text("message", fmt::format("Connect your account at {}.", link_.server().name))
            .object()};
    const bool elicits = may_elicit_ && profile.can_answer(question);
    const std::string id =
        elicits && !profile.is_stateless() ? json::quote(link_.context().recorder.new_id()) : "";
    link_.account_watch().begin(id);
    if (!elicits)
      return takes_result_ ? tool_result(words, true) : Response::of({200, mcp::kNotConnected, words});
    if (profile.is_stateless()) {
      const std::string request =
          json::Members().text("method", question.method).raw("params", question.params).object();
      return {json::Members()
                  .word("resultType", "input_required")
                  .raw("inputRequests", json::with({}, kConnectKey, request))
                  .object()};
    }
    Response response = Response::of({200, mcp::kUrlElicitationRequired, words});
    response.error = json::with(
        response.error, "data",
        json::with({}, "elicitations", "[" + json::with(question.params, "elicitationId", id) + "]"));
    return response;
  }

  Link& link_;
  Call call_;
  std::string method_;
  net::Timer timer_;
  net::Clock::time_point gives_up_;
  bool is_connect_ = false;
  bool takes_result_ = false;
  bool may_elicit_ = false;
  bool is_probing_ = false;
};

}  // namespace

net::FlowPtr send_with_account(Link& link, Call call, Receiver& receiver) {
  return start<AccountCall>(link, std::move(call), receiver);
}

AccountWatch::AccountWatch(Link& link) : link_(link), probe_(link), timer_(link.loop(), [this] { look(); }) {}

void AccountWatch::begin(std::string elicitation) {
  elicitation_ = std::move(elicitation);
  ends_ = link_.loop().now() + kLongest;
  if (!timer_.is_set() && !probe_.is_under_way()) timer_.set(kLookInterval);
}

void AccountWatch::look() {
  if (!link_.is_allowed() || link_.loop().now() > ends_) return;
  if (!link_.events.is_watched()) {
    timer_.set(kLookInterval);
    return;
  }
  probe_.send("ping", "{}", [this](const Response& response) {
    if (is_not_connected(response) || response.status >= 500) {
      timer_.set(kLookInterval);
    } else {
      announce();
    }
  });
}

void AccountWatch::announce() {
  link_.forget_lists();
  if (!elicitation_.empty())
    link_.events.dispatch(
        {{}, "notifications/elicitation/complete", json::with({}, "elicitationId", elicitation_)});
  for (const mcp::List list : {mcp::List::tools, mcp::List::prompts, mcp::List::resources})
    link_.events.announce(list);
}

}  // namespace callgate::router
