#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/gate/upstream.h"
#include "callgate/json/tree.h"

namespace callgate::gate {

/// callgate's own messages to a server. They need no judging, since none of them can express a call.
class OwnMessages {
 public:
  /// `version` is the revision to speak, and `session` the server's id for the session or empty.
  OwnMessages(std::string version, std::string session)
      : version_(std::move(version)), session_(std::move(session)) {}

  /// Its requests then go out as `call` would: for its caller, and with its headers. `call` must last.
  void act_for(const Request& call) { call_ = &call; }

  /// `initialize`, or `server/discover` in a revision without sessions.
  [[nodiscard]] Judged hello() const;
  [[nodiscard]] Judged initialized() const;
  /// Throws std::logic_error unless `method` asks for a list.
  [[nodiscard]] Judged list(std::string_view method, const mcp::Id& id,
                            const std::optional<std::string>& cursor) const;
  [[nodiscard]] Judged end_session() const;

  // These are for a channel, which gives each its headers.
  [[nodiscard]] static Judged open_stream();
  [[nodiscard]] static Judged error_reply(const mcp::Id& question, const mcp::Error& error);
  [[nodiscard]] static Judged cancellation(const mcp::Id& request, std::string_view reason);

 private:
  [[nodiscard]] Judged post(std::string_view method, const mcp::Id& id, json::Tree params) const;

  std::string version_;
  std::string session_;
  const Request* call_ = nullptr;
};

}  // namespace callgate::gate
