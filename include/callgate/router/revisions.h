#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/json/value.h"
#include "callgate/router/messages.h"

/// How messages differ between the revisions with sessions and 2026-07-28.
namespace callgate::router {

/// What a client has said of itself, in `initialize` or in each request's `_meta`.
struct Profile {
  /// It must fit in a session's id.
  static constexpr std::size_t kLargest = 2048;

  std::string version;
  /// Each of these two is a JSON object.
  std::string capabilities;
  std::string info;

  /// What is too large is cut down to the parts that callgate knows.
  static Profile of(std::string_view version, json::Value capabilities, json::Value info);
  static Profile parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool is_stateless() const;
  /// Whether the client has declared what it takes to answer this question.
  [[nodiscard]] bool can_answer(const Message& question) const;

  /// The params of `initialize` in its name.
  [[nodiscard]] std::string hello() const;
  /// Adds what a server without sessions wants in each request's params.
  [[nodiscard]] std::string with_meta(std::string_view params, std::string_view log_level = {}) const;
};

/// The place of a level of logging, from 0 for `debug` on. Nothing for any other word.
std::optional<std::size_t> severity(std::string_view level);

/// Whether the result of this method can ask the client for input.
bool has_rounds(std::string_view method);

/// Params without what only a revision without sessions has.
std::string params_for_session(std::string_view params);

/// The result of `initialize` that stands for this one of `server/discover`.
std::string discovery_as_hello(std::string_view discovery, std::string_view version);
/// The result of `server/discover` that stands for this one of `initialize`.
std::string hello_as_discovery(std::string_view hello);

/// Makes the response to `method` fit for a client of the other kind.
void adapt_for_session(Response& response, std::string_view method);
void adapt_for_stateless(Response& response, std::string_view method);

}  // namespace callgate::router
