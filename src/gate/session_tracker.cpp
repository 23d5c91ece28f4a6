#include "session_tracker.h"

#include <fmt/format.h>

#include "callgate/gate/error_texts.h"
#include "callgate/json/spans.h"

namespace callgate::gate {
namespace {

/// It begins the key of a session that the server has yet to name.
constexpr std::string_view kOpening = "opening ";

}  // namespace

std::optional<mcp::Error> SessionTracker::identify(Request& request) {
  if (info_.stateless) request.session.reset();
  if (!request.session) return std::nullopt;
  auto session = gate_.session_ids().open(*request.session, *party_.caller);
  if (!session && !gate_.knows_all_sessions()) {
    return mcp::Error{503, mcp::kInternalError, kSessionUnchecked};
  }
  if (!session) return mcp::Error{404, mcp::kInvalidRequest, kSessionUnknown};
  session_ = std::move(*session);
  client_id_ = std::exchange(*request.session, session_.upstream);
  return std::nullopt;
}

std::optional<mcp::Error> SessionTracker::count_session(std::string& displaced) {
  if (!party_.caller->is_individual()) return std::nullopt;
  SessionTable& sessions = gate_.shared().sessions;
  if (!client_id_.empty()) sessions.enter(party_.caller->id, counted_as_ = client_id_);
  if (!client_id_.empty() || info_.method != mcp::Method::initialize || info_.stateless) return std::nullopt;

  const std::size_t most = gate_.settings().sessions_per_caller;
  const std::string key = std::string(kOpening) + gate_.context().recorder.new_id();
  auto opening = sessions.open(party_.caller->id, key, most, now(), gate_.settings().idle_timeout);
  if (!opening.granted) {
    return mcp::Error{
        429, mcp::kInternalError,
        fmt::format("you have {} sessions with this server, the most that one caller may; end one", most)};
  }
  counted_as_ = key;
  displaced = std::move(opening.displaced);
  return std::nullopt;
}

std::optional<mcp::Error> SessionTracker::track(const mcp::Message& message, std::string_view body) {
  if (info_.verb == Verb::end_session && has_session()) {
    requests_.cancel_waiting(client_key(), {});
    forget_session();
  }
  if (info_.kind == mcp::Kind::response) note_answer(message.id);
  if (info_.method == mcp::Method::cancelled) {
    const auto cancelled = mcp::Id::from_text(json::find_span(body, {"params", "requestId"}));
    if (cancelled) requests_.cancel_waiting(client_key(), cancelled);
    if (has_session()) requests_.cancel(session_.upstream, cancelled);
  }
  if (info_.verb == Verb::end_session || info_.method == mcp::Method::cancelled)
    ++gate_.context().process.cancellations;
  if (!info_.is_request() || !has_session()) return std::nullopt;
  request_ = std::make_shared<PendingRequest>(info_.id);
  if (requests_.begin(session_.upstream, request_, now())) return std::nullopt;
  request_.reset();
  if (gate_.upstream().takes_equal_ids()) return std::nullopt;
  return mcp::Error{400, mcp::kInvalidRequest,
                    "another request with this id is still in flight; use a new id"};
}

std::string SessionTracker::mint(const std::string& upstream_id) {
  std::string id = gate_.session_ids().mint(upstream_id, *party_.caller, info_.offers_forms);
  if (counted_as_.starts_with(kOpening))
    gate_.shared().sessions.rename(party_.caller->id, std::exchange(counted_as_, id), id);
  return id;
}

void SessionTracker::forget_session() {
  if (!counted_as_.empty()) gate_.shared().sessions.close(party_.caller->id, std::exchange(counted_as_, {}));
}

std::string SessionTracker::client_key() const {
  return has_session() ? session_.nonce : fmt::format("{}\n{}", party_.caller->id, party_.address);
}

void SessionTracker::track_wait() {
  // In a revision without sessions, it is the closing of the stream that cancels.
  if (info_.stateless) return;
  wait_ = std::make_shared<PendingRequest>(info_.id);
  requests_.add_waiting(client_key(), wait_);
}

void SessionTracker::untrack_wait() {
  if (const auto wait = std::exchange(wait_, nullptr)) requests_.remove_waiting(client_key(), *wait);
}

void SessionTracker::untrack_request() {
  if (const auto request = std::exchange(request_, nullptr)) requests_.end(session_.upstream, *request);
}

void SessionTracker::detach(Reservation reservation, std::optional<OwedResult> result,
                            const std::string& last_event) {
  request_->reservation = std::move(reservation);
  request_->result = std::move(result);
  requests_.detach(session_.upstream, *std::exchange(request_, nullptr), last_event, now(),
                   now() + gate_.settings().timeout);
}

void SessionTracker::note_question(const mcp::Id& id) {
  if (requests_.note_question(client_key(), id, now()) && !has_session()) ++questions_[id.key()];
}

void SessionTracker::note_answer(const mcp::Id& id) {
  requests_.note_answer(client_key(), id, now());
}

std::optional<net::Clock::time_point> SessionTracker::last_awaited_client(
    net::Clock::time_point since) const {
  // Without a session, only a question on this very stream is known to be about this call.
  if (!has_session() && questions_.empty()) return std::nullopt;
  return requests_.last_awaited_client(client_key(), since, now());
}

void SessionTracker::close() {
  untrack_request();
  for (const auto& [id, times] : questions_) requests_.forget_question(client_key(), id, times);
  if (counted_as_.starts_with(kOpening)) forget_session();
  if (!counted_as_.empty()) gate_.shared().sessions.leave(party_.caller->id, counted_as_, now());
}

}  // namespace callgate::gate
