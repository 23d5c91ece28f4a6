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
  /// The elements of a list, or else the one string or number.
  std::vector<std::string> words;

  [[nodiscard]] bool failed_with(std::string_view code) const { return error && error->starts_with(code); }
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
std::string encode_login(const RedisAddress::Login& login);

struct Greeting {
  /// The key that all processes use.
  std::string session_key;
  /// Whether a replica is in step, unless Redis does not say.
  std::optional<bool> has_replica;
};

/// Runs of the script, for keys under one prefix.
class Script {
 public:
  explicit Script(const std::string& prefix) : prefix_(prefix + "callgate:") {}

  /// Checks the format, and offers a session key. It also loads the script.
  [[nodiscard]] std::string hello(std::string_view session_key) const;
  /// Throws Unusable, also if Redis evicts keys.
  [[nodiscard]] Greeting read_hello(const Reply& reply) const;
  /// A script's keys must share a slot in a cluster. False if they do already.
  bool add_hash_tag();
  [[nodiscard]] bool has_hash_tag() const {
    return prefix_.find('}', prefix_.find('{')) != std::string::npos;
  }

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
