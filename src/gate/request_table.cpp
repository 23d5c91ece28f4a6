#include "callgate/gate/request_table.h"

namespace callgate::gate {

std::shared_ptr<PendingRequest> RequestTable::Shard::remove(std::map<Key, Entry>::iterator entry) {
  if (entry->second.expiry) --detached;
  return std::move(requests.extract(entry).mapped().request);
}

auto RequestTable::Shard::find_by_event(const std::string& session, std::string_view last_event)
    -> std::map<Key, Entry>::iterator {
  for (auto entry = requests.lower_bound({session, ""});
       entry != requests.end() && entry->first.first == session; ++entry) {
    if (entry->second.expiry && entry->second.last_event == last_event) return entry;
  }
  return requests.end();
}

bool RequestTable::begin(const std::string& session, const std::shared_ptr<PendingRequest>& request,
                         Time now) {
  const auto [shard, lock] = lock_shard(session);
  const auto [entry, is_new] = shard.requests.try_emplace({session, request->id.key()});
  if (!is_new) {
    if (entry->second.expiry.value_or(Time::max()) > now) return false;
    --shard.detached;
  }
  entry->second = {request};
  return true;
}

void RequestTable::end(const std::string& session, const PendingRequest& request) {
  const auto [shard, lock] = lock_shard(session);
  const auto entry = shard.requests.find({session, request.id.key()});
  if (entry != shard.requests.end() && entry->second.request.get() == &request) shard.remove(entry);
}

void RequestTable::detach(const std::string& session, const PendingRequest& request, std::string last_event,
                          Time now, Time expiry) {
  const auto [shard, lock] = lock_shard(session);
  if (shard.detached == kMostUnattended) {
    shard.detached -= std::erase_if(shard.requests, [now](const auto& entry) {
      return entry.second.expiry.value_or(Time::max()) <= now;
    });
  }
  const auto entry = shard.requests.find({session, request.id.key()});
  if (entry == shard.requests.end() || entry->second.request.get() != &request) return;
  if (shard.detached == kMostUnattended) {
    shard.remove(entry);
    return;
  }
  ++shard.detached;
  entry->second.expiry = expiry;
  entry->second.last_event = std::move(last_event);
}

std::shared_ptr<PendingRequest> RequestTable::claim(const std::string& session, const mcp::Id& id) {
  const auto [shard, lock] = lock_shard(session);
  const auto entry = shard.requests.find({session, id.key()});
  return entry != shard.requests.end() && entry->second.expiry ? shard.remove(entry) : nullptr;
}

std::shared_ptr<PendingRequest> RequestTable::claim_by_event(const std::string& session,
                                                             std::string_view last_event) {
  const auto [shard, lock] = lock_shard(session);
  const auto entry = shard.find_by_event(session, last_event);
  return entry != shard.requests.end() ? shard.remove(entry) : nullptr;
}

void RequestTable::advance(const std::string& session, std::string_view from, std::string to, Time expiry) {
  const auto [shard, lock] = lock_shard(session);
  const auto entry = shard.find_by_event(session, from);
  if (entry == shard.requests.end()) return;
  entry->second.last_event = std::move(to);
  entry->second.expiry = expiry;
}

void RequestTable::cancel(const std::string& session, const mcp::Id& id) {
  const auto [shard, lock] = lock_shard(session);
  const auto entry = shard.requests.find({session, id.key()});
  if (entry == shard.requests.end()) return;
  entry->second.request->cancelled = true;
  if (entry->second.expiry) shard.remove(entry);
}

void RequestTable::add_waiting(const std::string& client, std::shared_ptr<PendingRequest> request) {
  const auto [shard, lock] = lock_shard(client);
  shard.waiting.emplace(client, std::move(request));
}

void RequestTable::remove_waiting(const std::string& client, const PendingRequest& request) {
  const auto [shard, lock] = lock_shard(client);
  const auto [first, end] = shard.waiting.equal_range(client);
  shard.waiting.erase(
      std::find_if(first, end, [&](const auto& each) { return each.second.get() == &request; }));
}

void RequestTable::cancel_waiting(const std::string& client, const mcp::Id& id) {
  const auto [shard, lock] = lock_shard(client);
  for (auto [each, end] = shard.waiting.equal_range(client); each != end; ++each) {
    if (!id || each->second->id == id) each->second->cancelled = true;
  }
}

bool RequestTable::note_question(const std::string& client, const mcp::Id& id, Time now) {
  const auto [shard, lock] = lock_shard(client);
  if (shard.questions.size() == kMostUnattended) {
    std::erase_if(shard.questions, [now](const auto& entry) {
      return !entry.second.is_open() || entry.second.asked + kQuestionLife <= now;
    });
  }
  if (shard.questions.size() == kMostUnattended) return false;
  Question& question = shard.questions[{client, id.key()}];
  question.asked = now;
  ++question.askings;
  return true;
}

void RequestTable::note_answer(const std::string& client, const mcp::Id& id, Time now) {
  const auto [shard, lock] = lock_shard(client);
  const auto entry = shard.questions.find({client, id.key()});
  if (entry == shard.questions.end() || !entry->second.is_open()) return;
  entry->second.answered = now;
  ++entry->second.answers;
}

/// The answers so far are taken to be that exchange's, which leaves the others waiting.
void RequestTable::forget_question(const std::string& client, const std::string& id_key, std::size_t times) {
  const auto [shard, lock] = lock_shard(client);
  const auto entry = shard.questions.find({client, id_key});
  if (entry == shard.questions.end()) return;
  Question& question = entry->second;
  question.answers -= std::min(times, question.answers);
  question.askings -= std::min(times, question.askings);
  if (question.askings == 0) shard.questions.erase(entry);
}

std::optional<RequestTable::Time> RequestTable::last_awaited_client(const std::string& client, Time since,
                                                                    Time now) {
  const auto [shard, lock] = lock_shard(client);
  std::optional<Time> latest;
  for (auto entry = shard.questions.lower_bound({client, ""});
       entry != shard.questions.end() && entry->first.first == client; ++entry) {
    const Question& question = entry->second;
    if (question.asked < since) continue;
    const Time until = question.is_open() ? std::min(now, question.asked + kQuestionLife) : question.answered;
    latest = std::max(latest.value_or(until), until);
  }
  return latest;
}

}  // namespace callgate::gate
