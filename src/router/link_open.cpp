#include <algorithm>

#include "callgate/json/spans.h"
#include "callgate/mcp/methods.h"
#include "link.h"

namespace callgate::router {
namespace {

using namespace std::chrono_literals;

/// Some servers with sessions ignore `server/discover`.
constexpr Duration kProbeTime = 3s;
/// A command may have to be downloaded first.
constexpr Duration kOpeningTime = 60s;
/// The link goes on without an answer to a later step.
constexpr Duration kStepTime = 3s;

bool offers_stateless(std::string_view discovery) {
  const auto versions = json::element_spans(json::find_span(discovery, {"supportedVersions"}));
  return std::ranges::any_of(versions, [](auto each) { return json::unquote(each) == mcp::kFirstStateless; });
}

}  // namespace

void Link::await(OpenWaiter& waiter) {
  waiter.cancel();
  waiters_.push_back(waiter);
  if (state_ != State::closed) {
    prepare();
    return;
  }
  // A server that speaks both kinds of revision is spoken to in the client's.
  const auto speaks = server_->speaks;
  state_ = State::opening;
  if (!may_initialize_ || speaks == Server::Speaks::only_stateless ||
      (client_.profile.is_stateless() && speaks != Server::Speaks::only_sessions)) {
    discover(!may_initialize_, std::nullopt);
  } else {
    initialize();
  }
}

/// `refusal` is the server's answer to `initialize`, if that was tried.
void Link::discover(bool is_last_try, std::optional<Response> refusal) {
  version_ = mcp::kFirstStateless;
  const auto done = [this, is_last_try, refusal = std::move(refusal)](Response response) {
    if (offers_stateless(response.result)) {
      if (is_last_try) server_->speaks = Server::Speaks::only_stateless;
      state_ = State::stateless;
      offer_ = std::move(response.result);
      prepare();
    } else if (is_last_try) {
      fail(refusal.value_or(std::move(response)));
    } else {
      server_->speaks = response.is_refusal() ? Server::Speaks::only_sessions : Server::Speaks::unknown;
      initialize();
    }
  };
  handshake_.post({new_id(), "server/discover", client_.profile.with_meta({})},
                  is_last_try ? kOpeningTime : kProbeTime, done);
}

void Link::initialize() {
  version_.clear();
  handshake_.post({new_id(), "initialize", client_.profile.hello()}, kOpeningTime, [this](Response response) {
    std::string version = json::unquote(json::find_span(response.result, {"protocolVersion"}));
    if (response.is_refusal()) {
      session_.clear();
      discover(true, std::move(response));
    } else if (response.result.empty() || mcp::is_stateless_revision(version)) {
      fail(std::move(response));
    } else {
      state_ = State::session;
      version_ = std::move(version);
      offer_ = std::move(response.result);
      handshake_.post({.method = "notifications/initialized"}, kStepTime,
                      [this](const Response&) { prepare(); });
    }
  });
}

void Link::prepare() {
  if (!is_open() || handshake_.is_under_way()) return;
  if (has_session() && log_level_ != client_.log_level && offers("logging")) {
    log_level_ = client_.log_level;
    handshake_.post({new_id(), "logging/setLevel", json::with({}, "level", json::quote(log_level_))},
                    kStepTime, [this](const Response&) { prepare(); });
    return;
  }
  news.connect();
  if (is_ready()) wake_all(waiters_, {});
}

void Link::fail(Response failure) {
  // The status was that of another request than the client's, to which it could mean something else.
  if (failure.error.empty() || failure.is_refusal() || failure.status == 404) {
    const std::string words = failure.error_message();
    failure = Response::of({502, mcp::kInternalError,
                            "the server speaks no revision of MCP that callgate knows" +
                                (words.empty() ? "" : ", or refuses this client: " + words)});
  }
  wake_all(waiters_, std::optional(std::move(failure)));
  reset();
}

void Link::on_session_id(std::size_t epoch, const std::string& id) {
  if (epoch == epoch_ && state_ == State::opening && version_.empty()) session_ = id;
}

void Link::on_refused(std::size_t epoch, const Response& response) {
  if (epoch != epoch_ || !is_open()) return;
  const int code = response.error_code();
  if (code == mcp::kHeaderMismatch) forget_lists();
  // The server may have been replaced by one of the other kind.
  const bool is_other_kind = response.status == 400 &&
                             (has_session() ? mcp::is_modern_error(code)
                                            : code != mcp::kInvalidParams && code != mcp::kHeaderMismatch &&
                                                  code != mcp::kMissingCapability);
  if (is_other_kind || (has_session() && response.status == 404 && response.was_turned_away)) reset();
}

void Link::reset() {
  const bool was_open = is_open();
  handshake_.cancel();
  state_ = State::closed;
  ++epoch_;
  session_.clear();
  log_level_.clear();
  forget_lists();
  if (was_open) news.disconnect();
  // To open it again at once could go on for ever.
  if (!waiters_.empty())
    wake_all(waiters_,
             std::optional(is_allowed_ ? Response::of({502, mcp::kInternalError,
                                                       "the server lost its session as it opened; retry"})
                                       : unavailable()));
}

void Link::allow(bool is_allowed) {
  if (is_allowed == is_allowed_) return;
  if (!is_allowed) {
    for_each<HeldCall>(held_calls, [this](HeldCall& call) { call.abandon(unavailable()); });
    if (!session_.empty() && gate() != nullptr)
      gate()->submit_unattended(request_to(gate::Verb::end_session));
  }
  is_allowed_ = is_allowed;
  reset();
}

bool Link::offers(std::string_view capability) const {
  return !json::find_span(offer_, {"capabilities", capability}).empty();
}

}  // namespace callgate::router
