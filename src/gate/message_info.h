#pragma once

#include <string>

#include "callgate/gate/transport.h"
#include "callgate/mcp/lists.h"
#include "callgate/mcp/message.h"

namespace callgate::gate {

/// What an exchange remembers of its client's message, which is itself parsed only for a moment.
struct MessageInfo {
  MessageInfo() = default;
  /// `message` is empty unless the request is a POST.
  MessageInfo(const Request& request, const mcp::Message& message);

  [[nodiscard]] bool is_request() const { return kind == mcp::Kind::request; }
  [[nodiscard]] bool is_call() const { return method == mcp::Method::tools_call; }
  /// Whether its reply is a stream that never ends by itself.
  [[nodiscard]] bool is_endless() const {
    return verb == Verb::listen || method == mcp::Method::subscriptions_listen;
  }

  Verb verb = Verb::post;
  mcp::Kind kind = mcp::Kind::notification;
  mcp::Method method = mcp::Method::other;
  mcp::Id id;
  /// The tool's name, cut short.
  std::string tool;
  mcp::Lists asked_list;
  bool stateless = false;
  bool starts_task = false;
  bool wants_list_changes = false;
  /// The message itself says that its client can put a form before its user.
  bool offers_forms = false;
};

}  // namespace callgate::gate
