#include "callgate/gate/request_table.h"

namespace callgate::gate {

std::shared_ptr<PendingRequest> RequestTable::Shard::remove(std::map<Key, Entry>::iterator entry) {
  if (entry->second.expiry) --detached;
  return std::move(requests.extract(entry).mapped().request_entry);
}

auto RequestTable::Shard::find_by_event(const std::string& session, std::string_view last_event)
    -> std::map<Key, Entry>::iterator {
  for (auto entry = requests.lower_bound({session, ""});
       entry != requests.end() && entry->first.first == session; ++entry) {
    if (entry->second.expiry && entry->second.last_event == last_event) return entry;
  }
  return requests.end();
}

bool RequestTable::begin(const std::string& session, const std::shared_ptr<PendingRequest>& request_entry,
                         Time now) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto [entry, is_new] = shard.requests.try_emplace({session, request_entry->id.key()});
  if (!is_new) {
    if (entry->second.expiry.value_or(Time::max()) > now) return false;
    --shard.detached;
  }
  entry->second = {request_entry};
  return true;
}

void RequestTable::end(const std::string& session, const PendingRequest& request_entry) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.requests.find({session, request_entry.id.key()});
  if (entry != shard.requests.end() && entry->second.request_entry.get() == &request_entry)
    shard.remove(entry);
}

void RequestTable::detach(const std::string& session, const PendingRequest& request_entry,
                          std::string last_event, Time now, Time expiry) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  if (shard.detached == kMostUnattended) {
    shard.detached -= std::erase_if(shard.requests, [now](const auto& entry) {
      return entry.second.expiry.value_or(Time::max()) <= now;
    });
  }
  const auto entry = shard.requests.find({session, request_entry.id.key()});
  if (entry == shard.requests.end() || entry->second.request_entry.get() != &request_entry) return;
  if (shard.detached == kMostUnattended) {
    shard.remove(entry);
    return;
  }
  ++shard.detached;
  entry->second.expiry = expiry;
  entry->second.last_event = std::move(last_event);
}

std::shared_ptr<PendingRequest> RequestTable::claim(const std::string& session, const mcp::Id& id) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.requests.find({session, id.key()});
  return entry != shard.requests.end() && entry->second.expiry ? shard.remove(entry) : nullptr;
}

std::shared_ptr<PendingRequest> RequestTable::claim_by_event(const std::string& session,
                                                             std::string_view last_event) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.find_by_event(session, last_event);
  return entry != shard.requests.end() ? shard.remove(entry) : nullptr;
}

void RequestTable::advance(const std::string& session, std::string_view from, std::string to, Time expiry) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.find_by_event(session, from);
  if (entry == shard.requests.end()) return;
  entry->second.last_event = std::move(to);
  entry->second.expiry = expiry;
}

void RequestTable::cancel(const std::string& session, const mcp::Id& id) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.requests.find({session, id.key()});
  if (entry == shard.requests.end()) return;
  entry->second.request_entry->cancelled = true;
  if (entry->second.expiry) shard.remove(entry);
}

void RequestTable::hold(const std::string& key, std::shared_ptr<PendingRequest> request_entry) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  auto& place = shard.held[key][request_entry.get()];
  place = std::move(request_entry);
}

void RequestTable::release(const std::string& key, const PendingRequest& request_entry) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  shard.held[key].erase(&request_entry);
  if (shard.held[key].empty()) shard.held.erase(key);
}

void RequestTable::cancel_held(const std::string& key, const mcp::Id& id) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  const auto found = shard.held.find(key);
  if (found == shard.held.end()) return;
  for (const auto& [address, request_entry] : found->second) {
    if (!id || request_entry->id == id) request_entry->cancelled = true;
  }
}

void RequestTable::note_question(const std::string& session, const mcp::Id& id, Time now) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  if (shard.questions.size() == kMostUnattended) {
    std::erase_if(shard.questions, [now](const auto& entry) {
      return entry.second.answered || entry.second.asked + kQuestionLife <= now;
    });
  }
  if (shard.questions.size() < kMostUnattended) shard.questions[{session, id.key()}] = {now};
}

void RequestTable::note_reply(const std::string& session, const mcp::Id& id, Time now) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.questions.find({session, id.key()});
  if (entry != shard.questions.end() && !entry->second.answered) entry->second.answered = now;
}

std::optional<RequestTable::Time> RequestTable::last_awaited_client(const std::string& session, Time since,
                                                                    Time now) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  std::optional<Time> latest;
  for (auto entry = shard.questions.lower_bound({session, ""});
       entry != shard.questions.end() && entry->first.first == session; ++entry) {
    const Question& question = entry->second;
    if (question.asked < since) continue;
    const Time until = question.answered.value_or(std::min(now, question.asked + kQuestionLife));
    latest = std::max(latest.value_or(until), until);
  }
  return latest;
}

}  // namespace callgate::gate
