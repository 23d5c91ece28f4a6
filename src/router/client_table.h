#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "client.h"

namespace callgate::router {

/// The clients whose home is one loop. One that is idle gives way or expires without the client's noticing,
/// since its next request makes it anew.
class ClientTable {
 public:
  static constexpr std::size_t kMost = 10'000;
  /// The sessions that clients have ended, and whose ids must not work again.
  static constexpr std::size_t kMostEnded = 10'000;

  explicit ClientTable(gate::LoopContext& context);

  [[nodiscard]] Client* find(const std::string& key);
  /// Null if there is no room for another of this caller's.
  [[nodiscard]] Client* add(std::string key, ClientState state);
  void close(Client& client, const Response& failure);
  void note_ended(const std::string& key);
  [[nodiscard]] bool has_ended(const std::string& key) const { return ended_.contains(key); }

  template <typename Visit>
  void each(const Visit& visit) {
    for_each<Client>(by_use_, visit);
  }

 private:
  bool make_room(const identity::Caller* among);
  void end_idle();

  gate::LoopContext& context_;
  std::unordered_map<std::string, std::unique_ptr<Client>> clients_;
  /// The one that was used last is last.
  List<Client> by_use_;
  std::unordered_map<std::string, std::size_t> counts_by_caller_;
  std::unordered_set<std::string> ended_;
  std::deque<std::string> ended_in_order_;
  /// They may be in the middle of a call of their own when they are closed.
  std::vector<std::unique_ptr<Client>> closed_;
  net::Deferred tidy_;
  net::Timer idle_;
  net::Clock::time_point next_look_;
};

}  // namespace callgate::router
