#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "callgate/gate/gate.h"
#include "message_info.h"

namespace callgate::gate {

/// One exchange's entries in its server's tables: its session, its request, and the server's questions.
class SessionTracker {
 public:
  /// All of these must outlive it.
  SessionTracker(Gate& gate, const Party& party, const MessageInfo& info)
      : gate_(gate), requests_(gate.shared().requests), party_(party), info_(info) {}

  /// Each of these three returns why the message goes no further.
  /// Checks the request's session id, and puts the server's own in its place.
  std::optional<mcp::Error> identify(Request& request);
  /// Counts the session among its caller's. Another may have to make way, and is then `displaced`.
  std::optional<mcp::Error> count_session(std::string& displaced);
  /// Enters a request, or applies an answer or a cancellation to the one that it means.
  std::optional<mcp::Error> track(const mcp::Message& message, std::string_view body);

  /// The id that the client is to know a server's new session by.
  std::string mint(const std::string& upstream_id);
  /// The session has ended, so it no longer counts.
  void forget_session();

  /// From now on a cancellation finds the call even without a session, or among equal ids.
  void track_wait();
  void untrack_wait();
  /// Frees the request's id. It comes before the answer is sent, as the client may reuse the id at once.
  void untrack_request();
  /// Leaves the request to whichever stream brings its answer. It must be tracked.
  void detach(Reservation reservation, std::optional<OwedResult> result, const std::string& last_event);

  void note_question(const mcp::Id& id);
  void note_answer(const mcp::Id& id);
  /// The latest time at which the server was waiting for this client, over questions asked from `since` on.
  [[nodiscard]] std::optional<net::Clock::time_point> last_awaited_client(net::Clock::time_point since) const;

  /// Removes every entry that is left.
  void close();

  [[nodiscard]] bool is_tracked() const { return request_ != nullptr; }
  /// A cancellation may come on any thread, so it is found by asking.
  [[nodiscard]] bool is_cancelled() const {
    return (request_ && request_->cancelled) || (wait_ && wait_->cancelled);
  }
  [[nodiscard]] const identity::Session& session() const { return session_; }
  [[nodiscard]] bool has_session() const { return !session_.upstream.empty(); }
  /// The session's id as the client knows it, or empty.
  [[nodiscard]] const std::string& client_id() const { return client_id_; }

 private:
  /// Without a session, all that comes from one caller at one address is taken to be one client's.
  [[nodiscard]] std::string client_key() const;
  [[nodiscard]] net::Clock::time_point now() const { return gate_.loop().now(); }

  Gate& gate_;
  RequestTable& requests_;
  const Party& party_;
  const MessageInfo& info_;
  identity::Session session_;
  std::string client_id_;
  /// What it is counted under among its caller's sessions, or empty.
  std::string counted_as_;
  std::shared_ptr<PendingRequest> request_;
  std::shared_ptr<PendingRequest> wait_;
  /// How often a server without sessions has asked each question on this exchange, by the key of its id.
  std::map<std::string, std::size_t> questions_;
};

}  // namespace callgate::gate
