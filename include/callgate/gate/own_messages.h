#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "callgate/gate/upstream.h"

namespace callgate::gate {

/// callgate's own requests to a server. They need no judging, since none of them can express a call.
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

 private:
  [[nodiscard]] Judged post(std::string_view method, const mcp::Id& id, std::string params) const;

  std::string version_;
  std::string session_;
  const Request* call_ = nullptr;
};

}  // namespace callgate::gate
