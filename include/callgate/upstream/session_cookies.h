#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "callgate/base/headers.h"

namespace callgate::upstream {

/// The cookies that a server or its load balancer has set, for each session apart. Any thread may use it.
class SessionCookies {
 public:
  /// Beyond it, those of the session that was idle longest are dropped.
  static constexpr std::size_t kMostSessions = 10'000;
  /// A cookie that would take a session's beyond it is not kept.
  static constexpr std::size_t kMostBytes = 4096;

  [[nodiscard]] bool empty() const { return !has_any_; }
  /// Takes those of a response.
  void note(const std::string& session, const Headers& headers);
  /// The value of `Cookie`, or empty.
  std::string header_for(const std::string& session);
  void forget(const std::string& session);

 private:
  struct Jar {
    std::string session;
    std::map<std::string, std::string> cookies;
  };

  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;
  /// The latest to be used is first.
  std::list<Jar> jars_;
  std::unordered_map<std::string, std::list<Jar>::iterator> by_session_;
};

}  // namespace callgate::upstream
