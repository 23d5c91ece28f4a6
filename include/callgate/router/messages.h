#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "callgate/base/headers.h"
#include "callgate/mcp/id.h"
#include "callgate/mcp/replies.h"

/// Messages as the router holds them: in parts, and with an envelope that is always written anew. So nothing
/// that one server sends can have a second id, under which a client would take it for another server's.
namespace callgate::router {

/// A request, or without an id a notification.
struct Message {
  mcp::Id id;
  std::string method;
  /// JSON text, or empty.
  std::string params;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool changes_list() const { return method.ends_with("/list_changed"); }
};

/// How a request ended. With neither a result nor an error, it ended unanswered.
struct Response {
  /// Each of these two is JSON text, or empty.
  std::string result;
  std::string error;
  int status = 200;
  /// They are kept only with a status of 400 or more.
  std::shared_ptr<const Headers> headers;
  /// Nothing can have acted on the request.
  bool was_turned_away = false;

  static Response of(const mcp::Error& error);
  /// The result or error in a whole message.
  static Response in(std::string_view message);

  [[nodiscard]] std::string text(const mcp::Id& id) const;
  /// It is 0 if there is no error.
  [[nodiscard]] int error_code() const;
  [[nodiscard]] std::string error_message() const;
  /// Whether the server itself said no, where it might also have been down or refused the credential.
  [[nodiscard]] bool is_refusal() const;
};

Response lost_answer();

/// A tool's result that consists of one text.
Response tool_result(std::string_view text, bool is_error = false);

}  // namespace callgate::router
