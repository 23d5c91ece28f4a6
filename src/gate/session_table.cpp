#include "callgate/gate/session_table.h"

namespace callgate::gate {

SessionTable::Opening SessionTable::open(const std::string& caller, const std::string& key, std::size_t most,
                                         Time now, Duration life) {
  const std::lock_guard lock(mutex_);
  if (now >= next_sweep_) {
    next_sweep_ = now + kSpareAfter;
    for (auto& [id, sessions] : callers_)
      std::erase_if(sessions, [&](const auto& entry) {
        return entry.second.exchanges == 0 && now - entry.second.last >= life;
      });
    std::erase_if(callers_, [](const auto& entry) { return entry.second.empty(); });
  }

  Sessions& sessions = callers_[caller];
  Opening opening{.granted = true};
  if (sessions.size() >= most) {
    Time oldest = now - kSpareAfter;
    for (const auto& [session, use] : sessions) {
      if (use.exchanges > 0 || use.last > oldest) continue;
      oldest = use.last;
      opening.displaced = session;
    }
    if (sessions.erase(opening.displaced) == 0) return {};
  }
  sessions.emplace(key, Use());
  return opening;
}

SessionTable::Use* SessionTable::find(const std::string& caller, const std::string& session) {
  const auto sessions = callers_.find(caller);
  if (sessions == callers_.end()) return nullptr;
  const auto found = sessions->second.find(session);
  return found != sessions->second.end() ? &found->second : nullptr;
}

void SessionTable::rename(const std::string& caller, const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  Sessions& sessions = callers_[caller];
  if (sessions.erase(from) > 0) sessions.emplace(to, Use());
}

void SessionTable::enter(const std::string& caller, const std::string& session) {
  const std::lock_guard lock(mutex_);
  if (Use* use = find(caller, session)) ++use->exchanges;
}

void SessionTable::leave(const std::string& caller, const std::string& session, Time now) {
  const std::lock_guard lock(mutex_);
  if (Use* use = find(caller, session)) *use = {use->exchanges - 1, now};
}

void SessionTable::close(const std::string& caller, const std::string& session) {
  const std::lock_guard lock(mutex_);
  if (const auto sessions = callers_.find(caller); sessions != callers_.end())
    sessions->second.erase(session);
}

}  // namespace callgate::gate
