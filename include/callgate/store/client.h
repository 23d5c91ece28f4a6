#pragma once

#include <map>

#include "callgate/net/loop.h"
#include "callgate/store/store.h"

namespace callgate::store {

/// One loop's way to a store. A turn's operations are one batch, and it never waits for a lock or a peer.
class Client {
 public:
  using Done = std::function<void(const Outcome& outcome)>;

  Client(net::Loop& loop, Store& store);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  /// What was asked is still done, but nobody is told.
  ~Client();

  /// `done` is called on the loop, and never from within this call.
  void ask(Operation operation, Done done);

 private:
  void flush();
  void hand_over();
  void deliver(std::uint64_t number, const std::vector<Outcome>& outcomes);

  net::Loop& loop_;
  Store& store_;
  std::vector<Operation> batch_;
  std::vector<Done> asking_;
  std::vector<Done> telling_;
  /// By batch. They stay on this thread, as they hold what lives here.
  std::map<std::uint64_t, std::vector<Done>> askers_;
  std::uint64_t number_ = 0;

  net::Deferred flush_;
  std::shared_ptr<Client*> alive_ = std::make_shared<Client*>(this);
};

}  // namespace callgate::store
