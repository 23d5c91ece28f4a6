#include "client_table.h"

#include <algorithm>

namespace callgate::router {

ClientTable::ClientTable(gate::LoopContext& context)
    : context_(context),
      tidy_(
          context.loop, [this] { closed_.clear(); }, net::Phase::tidy),
      idle_(context.loop, [this] { end_idle(); }) {}

Client* ClientTable::find(const std::string& key) {
  const auto found = clients_.find(key);
  if (found == clients_.end()) return nullptr;
  found->second->unlink();
  by_use_.push_back(*found->second);
  return found->second.get();
}

Client* ClientTable::add(std::string key, ClientState state) {
  const identity::Caller& caller = *state.sender->caller;
  const auto counted = counts_by_caller_.find(caller.id);
  const bool has_too_many = caller.is_individual() && counted != counts_by_caller_.end() &&
                            counted->second >= state.group->sessions_per_caller;
  if ((has_too_many && !make_room(&caller)) || (clients_.size() >= kMost && !make_room(nullptr)))
    return nullptr;
  ++counts_by_caller_[caller.id];
  if (const auto due = context_.loop.now() + state.group->idle_timeout; !idle_.is_set() || due < next_look_)
    idle_.set(next_look_ = due);
  auto client = std::make_unique<Client>(context_, key, std::move(state));
  by_use_.push_back(*client);
  return (clients_[std::move(key)] = std::move(client)).get();
}

bool ClientTable::make_room(const identity::Caller* among) {
  const auto spare = std::ranges::find_if(by_use_, [among](const Client& each) {
    return (among == nullptr || each.caller().id == among->id) && each.idle_since();
  });
  if (spare == by_use_.end()) return false;
  close(*spare, {});
  return true;
}

void ClientTable::close(Client& client, const Response& failure) {
  if (--counts_by_caller_[client.caller().id] == 0) counts_by_caller_.erase(client.caller().id);
  client.unlink();
  closed_.push_back(std::move(clients_.extract(client.key()).mapped()));
  tidy_.schedule();
  client.close(failure);
}

void ClientTable::note_ended(const std::string& key) {
  if (ended_in_order_.size() == kMostEnded) {
    ended_.erase(ended_in_order_.front());
    ended_in_order_.pop_front();
  }
  ended_.insert(ended_in_order_.emplace_back(key));
}

void ClientTable::end_idle() {
  const auto now = context_.loop.now();
  auto next = net::Clock::time_point::max();
  each([&](Client& client) {
    const auto due = client.idle_since().value_or(now) + client.state().group->idle_timeout;
    if (due <= now) close(client, {});
    next = due <= now ? next : std::min(next, due);
  });
  // Each look visits them all, so it is not repeated for each that expires.
  if (!clients_.empty()) idle_.set(next_look_ = std::max(next, now + std::chrono::seconds(1)));
}

}  // namespace callgate::router
