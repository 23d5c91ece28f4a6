#pragma once

#include <deque>
#include <map>

#include "callgate/net/loop.h"
#include "callgate/store/store.h"

namespace callgate::store {

/// One loop's way to a store. A turn's operations are one batch, and it never waits for a lock or a peer.
class Client {
 public:
  /// A read of a whole collection, or of many of its items, waits while this many of that collection are
  /// under way. Most collections are one caller's, which then cannot fill the store's queue.
  static constexpr std::size_t kMostLargeReads = 4;
  using Done = std::function<void(const Outcome& outcome)>;

  Client(net::Loop& loop, Store& store);
  /// What was asked is still done, but nobody is told.
  ~Client();

  /// `done` is called on the loop, and never from within this call.
  void ask(Operation operation, Done done);

 private:
  struct LargeReads {
    std::size_t under_way = 0;
    std::deque<std::pair<Get, Done>> waiting;
  };

  void add(Operation operation, Done done);
  void read_next(const std::string& collection);
  void flush();
  void hand_over();

  net::Loop& loop_;
  Store& store_;
  std::vector<Operation> batch_;
  std::vector<Done> asking_;
  std::vector<Done> telling_;
  /// Each batch's callbacks, by its number. They stay on this thread, as they hold what lives here.
  std::map<std::uint64_t, std::vector<Done>> askers_;
  std::uint64_t number_ = 0;
  std::map<std::string, LargeReads> large_reads_;
  net::Deferred flush_;
  net::Lifetime lifetime_;
};

}  // namespace callgate::store
