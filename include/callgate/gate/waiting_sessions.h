#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace callgate::gate {

/// The server's ids of the sessions in which a call awaits approval. Any thread may use it.
class WaitingSessions {
 public:
  void add(const std::string& session) {
    const std::scoped_lock lock(mutex_);
    sessions_.insert(session);
  }

  void remove(const std::string& session) {
    const std::scoped_lock lock(mutex_);
    sessions_.extract(session);
  }

  std::vector<std::string> all() {
    const std::scoped_lock lock(mutex_);
    return {sessions_.begin(), sessions_.end()};
  }

 private:
  std::mutex mutex_;
  std::multiset<std::string> sessions_;
};

}  // namespace callgate::gate
