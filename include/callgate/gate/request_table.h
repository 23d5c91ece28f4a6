#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "callgate/gate/reservation.h"
#include "callgate/mcp/id.h"
#include "callgate/net/loop.h"

namespace callgate::gate {

/// A decision whose `result` record has yet to be written.
struct OwedResult {
  std::string decision;
  net::Clock::time_point began;
};

/// A client's request that the server has yet to answer.
struct PendingRequest {
  explicit PendingRequest(mcp::Id its_id) : id(std::move(its_id)) {}

  mcp::Id id;
  std::atomic<bool> cancelled{false};
  /// These two are set when it is detached, for whoever then sees its answer.
  Reservation reservation;
  std::optional<OwedResult> result;
};

/// The unanswered requests of each session, in both directions. A session's exchanges may be on any thread.
class RequestTable {
 public:
  using Time = net::Clock::time_point;

  /// A shard keeps at most this many detached requests, and as many questions, since no connection bounds
  /// them.
  static constexpr std::size_t kMostUnattended = 4096;
  /// How long a server's question to the client stops the time-out.
  static constexpr std::chrono::hours kQuestionLife{1};

  /// False if the session has a request with this id in flight.
  bool begin(const std::string& session, const std::shared_ptr<PendingRequest>& request, Time now);
  void end(const std::string& session, const PendingRequest& request);
  /// Keeps a request whose stream has closed, as its answer may come on another until `expiry`.
  void detach(const std::string& session, const PendingRequest& request, std::string last_event, Time now,
              Time expiry);
  /// Ends and returns the detached request that has this id, if there is one.
  std::shared_ptr<PendingRequest> claim(const std::string& session, const mcp::Id& id);
  /// Does the same for the request whose stream closed after this event.
  std::shared_ptr<PendingRequest> claim_by_event(const std::string& session, std::string_view last_event);
  /// Notes that a resumed stream went on from one event to another before it closed again.
  void advance(const std::string& session, std::string_view from, std::string to, Time expiry);
  void cancel(const std::string& session, const mcp::Id& id);

  /// Calls that wait for approval may have no session, or equal ids. `client` says whose they are.
  void add_waiting(const std::string& client, std::shared_ptr<PendingRequest> request);
  void remove_waiting(const std::string& client, const PendingRequest& request);
  /// Without an id, it cancels all of them.
  void cancel_waiting(const std::string& client, const mcp::Id& id);

  /// A server without sessions may ask several clients under one id, and an answer does not say whose it is.
  /// So a question is open until it has had as many answers as it was asked. False if there is no room.
  bool note_question(const std::string& client, const mcp::Id& id, Time now);
  void note_answer(const std::string& client, const mcp::Id& id, Time now);
  /// An exchange on which it was asked this many `times` has ended.
  void forget_question(const std::string& client, const std::string& id_key, std::size_t times);
  /// The latest time at which the server was waiting for the client, over questions asked from `since` on.
  std::optional<Time> last_awaited_client(const std::string& client, Time since, Time now);

 private:
  using Key = std::pair<std::string, std::string>;

  struct Entry {
    std::shared_ptr<PendingRequest> request;
    std::optional<Time> expiry;  ///< set once detached
    std::string last_event;
  };
  struct Question {
    Time asked;
    Time answered;
    std::size_t askings = 0;
    std::size_t answers = 0;

    [[nodiscard]] bool is_open() const { return answers < askings; }
  };
  struct Shard {
    std::mutex mutex;
    std::map<Key, Entry> requests;
    std::size_t detached = 0;
    std::multimap<std::string, std::shared_ptr<PendingRequest>> waiting;
    std::map<Key, Question> questions;

    std::shared_ptr<PendingRequest> remove(std::map<Key, Entry>::iterator entry);
    std::map<Key, Entry>::iterator find_by_event(const std::string& session, std::string_view last_event);
  };

  std::pair<Shard&, std::unique_lock<std::mutex>> lock_shard(const std::string& key) {
    Shard& shard = shards_.at(std::hash<std::string>{}(key) % shards_.size());
    return {shard, std::unique_lock(shard.mutex)};
  }

  std::array<Shard, 16> shards_;
};

}  // namespace callgate::gate
