#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "callgate/store/store.h"

struct redisReader;

/// What is said to Redis and what it says back, without I/O. redis.lua is the other side.
namespace callgate::store::redis {

struct Reply {
  std::optional<std::string> error;
  std::vector<std::string> words;
};

class ReplyReader {
 public:
  /// The most that may arrive without completing a reply.
  static constexpr std::size_t kMaxReply = 64 * kMiB;

  ReplyReader();
  void feed(std::string_view bytes);
  /// Throws std::runtime_error if the peer does not speak Redis's protocol.
  std::optional<Reply> next();

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::size_t unanswered_ = 0;
};

std::string encode(const std::vector<std::string>& command);

/// Runs of the script, for keys under one prefix.
class Script {
 public:
  explicit Script(const std::string& prefix) : prefix_(prefix + "callgate:") {}

  /// Checks the format, and offers a session key. It also loads the script.
  [[nodiscard]] std::string hello(std::string_view session_key) const;
  /// The key that all use. Throws Unusable, also if Redis evicts keys.
  [[nodiscard]] std::string read_hello(const Reply& reply) const;

  /// `in_full` sends the script's text, for a server that has forgotten it. After `deadline`, on the server's
  /// clock, nothing is charged.
  [[nodiscard]] std::string command(const Operation& operation, bool in_full, Time deadline) const;
  /// The server's clock, if this is the script's reply.
  static std::optional<Time> time_in(const Reply& reply);
  static bool came_late(const Reply& reply) { return !reply.words.empty() && reply.words.front() == "late"; }
  /// Throws Unusable.
  [[nodiscard]] Outcome read(const Operation& operation, const Reply& reply) const;

 private:
  std::string prefix_;
};

}  // namespace callgate::store::redis
