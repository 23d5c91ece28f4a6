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

bool names_other_kind(const Response& refusal) {
  return mcp::is_modern_error(refusal.error_code()) || refusal.error_code() == mcp::kMethodNotFound;
}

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
  opened_through_ = gate();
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
      if (refusal && names_other_kind(*refusal)) server_->speaks = Server::Speaks::only_stateless;
      state_ = State::stateless;
      offer_ = std::move(response.result);
      prepare();
    } else if (is_last_try || response.error_code() == mcp::kNotConnected) {
      fail(refusal.value_or(std::move(response)));
    } else {
      server_->speaks = response.is_refusal() && response.error_code() != mcp::kRefusedByPolicy
                            ? Server::Speaks::only_sessions
                            : Server::Speaks::unknown;
      initialize();
    }
  };
  // What it shows goes for all clients, so it has nothing of this one's.
  const std::string params = Profile::of(mcp::kFirstStateless, {}, {}).with_meta({});
  handshake_.post({new_id(), "server/discover", params}, is_last_try ? kOpeningTime : kProbeTime, done);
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
      session_tag_ = context_.recorder.new_id();
      // A server asks for the roots now, and should have done so before the first call.
      needs_ping_ = client_.profile.is_stateless() && client_.profile.can_answer({.method = "roots/list"});
      version_ = std::move(version);
      offer_ = std::move(response.result);
      handshake_.post({.method = "notifications/initialized"}, kStepTime,
                      [this](const Response&) { prepare(); });
    }
  });
}

void Link::prepare() {
  if (!is_open() || handshake_.is_under_way()) return;
  if (std::exchange(needs_ping_, false)) {
    handshake_.post({new_id(), "ping"}, kStepTime, [this](const Response& response) {
      needs_ping_ = false;
      if (response.status == 404 && response.error_code() != mcp::kMethodNotFound) {
        reopen();
      } else {
        prepare();
      }
    });
    return;
  }
  if (has_session() && log_level_ != client_.log_level && offers("logging")) {
    log_level_ = client_.log_level;
    handshake_.post({new_id(), "logging/setLevel", json::with({}, "level", json::quote(log_level_))},
                    kStepTime, [this](const Response&) { prepare(); });
    return;
  }
  events.connect();
  if (!is_ready()) return;
  has_been_ready_ = true;
  wake_all(waiters_, {});
}

void Link::fail(Response failure) {
  constexpr std::string_view kUncertain = "; the call may or may not have run";
  const std::string words = failure.error_message();
  // The status was that of another request than the client's, to which it could mean something else.
  if (failure.error.empty() || failure.is_refusal() || failure.status == 404) {
    failure = Response::of({502, mcp::kInternalError,
                            "the server speaks no revision of MCP that callgate knows" +
                                (words.empty() ? "" : ", or refuses this client: " + words)});
  } else if (text::contains(words, kUncertain)) {
    failure.error = json::with(failure.error, "message",
                               json::quote(words.substr(0, words.find(kUncertain)) +
                                           " as its session was opened; nothing was sent"));
  }
  wake_all(waiters_, std::optional(std::move(failure)));
  end_session();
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
  if (is_other_kind) end_session();
  if (is_other_kind || (has_session() && response.status == 404 && response.was_turned_away)) {
    reopen();
  } else {
    // The 404 may be the server's or a tool's, so a ping decides before the next call.
    needs_ping_ = has_session() && response.status == 404 && code != mcp::kMethodNotFound;
  }
}

/// Those who wait are woken to try again, unless the session was lost before it had been of any use.
void Link::reopen() {
  if (std::exchange(has_been_ready_, false)) wake_all(waiters_, {});
  reset();
}

void Link::end_session() {
  if (!session_.empty() && gate() != nullptr) gate()->submit_unattended(request_to(gate::Verb::end_session));
}

void Link::reset() {
  const bool was_open = is_open();
  handshake_.cancel();
  state_ = State::closed;
  ++epoch_;
  session_.clear();
  session_tag_.clear();
  needs_ping_ = false;
  log_level_.clear();
  forget_lists();
  if (was_open) events.disconnect();
  // To open it again at once could go on for ever.
  if (!waiters_.empty())
    wake_all(waiters_,
             std::optional(is_allowed_ ? Response::of({502, mcp::kInternalError,
                                                       "the server lost its session as it opened; retry"})
                                       : unavailable()));
}

void Link::allow(bool is_allowed) {
  // A reload may have put another server there. A session's id would find that out by itself.
  if (is_allowed && is_open() && session_.empty() && opened_through_ != server_->gate) reopen();
  if (is_allowed == is_allowed_) return;
  for_each<HeldCall>(held_calls, [](HeldCall& call) {
    if (call.is_held()) call.abandon();
  });
  if (calls == 0) end_session();
  is_allowed_ = is_allowed;
  reset();
}

bool Link::offers(std::string_view capability) const {
  return !json::find_span(offer_, {"capabilities", capability}).empty();
}

}  // namespace callgate::router
