#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "callgate/gate/bill.h"
#include "callgate/mcp/id.h"
#include "callgate/net/loop.h"

namespace callgate::gate {

/// A client's request that the server has yet to answer.
struct PendingRequest {
  mcp::Id id;

  std::atomic<bool> cancelled{false};
  /// Set when it is detached, for whoever then sees its answer.
  std::shared_ptr<const Bill> bill;
  std::string decision;
  net::Clock::time_point began;
};

/// The unanswered requests of each session, in both directions. A session's exchanges may be on any thread.
class RequestTable {
 public:
  using Time = net::Clock::time_point;

  /// Of each kind that no connection accounts for, in one shard of the table. Beyond that they are not kept.
  static constexpr std::size_t kMostUnattended = 4096;
  /// How long a server's question to the client stops the time-out.
  static constexpr std::chrono::hours kQuestionLife{1};

  /// False if the session has a request with this id in flight.
  bool begin(const std::string& session, const std::shared_ptr<PendingRequest>& request_entry, Time now);
  void end(const std::string& session, const PendingRequest& request_entry);
  /// Keeps a flight whose stream has closed, as its answer may come on another until `expiry`.
  void detach(const std::string& session, const PendingRequest& request_entry, std::string last_event,
              Time now, Time expiry);
  /// Ends and returns the detached flight that has this id, if there is one.
  std::shared_ptr<PendingRequest> claim(const std::string& session, const mcp::Id& id);
  /// Likewise, for the flight whose stream closed after this event.
  std::shared_ptr<PendingRequest> claim_by_event(const std::string& session, std::string_view last_event);
  /// Notes that a resumed stream went on from one event to another before it closed again.
  void advance(const std::string& session, std::string_view from, std::string to, Time expiry);
  void cancel(const std::string& session, const mcp::Id& id);

  /// Calls that wait for approval, which may have no session or equal ids. `key` says whose they are.
  void hold(const std::string& key, std::shared_ptr<PendingRequest> request_entry);
  void release(const std::string& key, const PendingRequest& request_entry);
  /// Without an id, all of them.
  void cancel_held(const std::string& key, const mcp::Id& id);

  void note_question(const std::string& session, const mcp::Id& id, Time now);
  void note_reply(const std::string& session, const mcp::Id& id, Time now);
  /// The latest time at which the server was waiting for the client, over questions asked from `since` on.
  std::optional<Time> last_awaited_client(const std::string& session, Time since, Time now);

 private:
  using Key = std::pair<std::string, std::string>;

  struct Entry {
    std::shared_ptr<PendingRequest> request_entry;
    std::optional<Time> expiry;  ///< set once detached
    std::string last_event;
  };
  struct Question {
    Time asked;
    std::optional<Time> answered;
  };
  struct Shard {
    std::mutex mutex;
    std::map<Key, Entry> requests;
    std::size_t detached = 0;
    std::map<std::string, std::map<const PendingRequest*, std::shared_ptr<PendingRequest>>> held;
    std::map<Key, Question> questions;

    std::shared_ptr<PendingRequest> remove(std::map<Key, Entry>::iterator entry);
    std::map<Key, Entry>::iterator find_by_event(const std::string& session, std::string_view last_event);
  };

  Shard& shard_of(const std::string& session) {
    return shards_.at(std::hash<std::string>{}(session) % shards_.size());
  }

  std::array<Shard, 16> shards_;
};

}  // namespace callgate::gate
