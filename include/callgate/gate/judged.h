#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "callgate/gate/admission_steps.h"
#include "callgate/gate/transport.h"
#include "callgate/mcp/message.h"

namespace callgate::gate {

/// A request that may be sent: one that an Admission has let through, or one of callgate's OwnMessages.
/// Nothing that sends accepts anything else, and none of the changes that it allows can alter what was
/// judged.
class Judged {
 public:
  Judged(Admitted /*proof*/, Request&& request, mcp::Kind kind, mcp::Method method, mcp::Id id,
         bool stateless)
      : request_(std::move(request)),
        id_(std::move(id)),
        kind_(kind),
        method_(method),
        stateless_(stateless) {}

  /// Its session is the server's own id.
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] mcp::Kind kind() const { return kind_; }
  [[nodiscard]] mcp::Method method() const { return method_; }
  [[nodiscard]] const mcp::Id& id() const { return id_; }
  /// Whether it is of a revision without sessions.
  [[nodiscard]] bool stateless() const { return stateless_; }

  /// A copy, if this opens a session: the one request that may be tried twice.
  [[nodiscard]] std::optional<Judged> again() const;

  /// Puts a number of callgate's in place of a request's id, or of the id that a cancellation names.
  void renumber(std::uint64_t number);
  void put_on_one_line();
  /// Puts `traceparent` in the header and in `_meta`, along with a `state` that is not empty.
  void carry_trace(std::string_view traceparent, std::string_view state);
  /// It is for a transport that has no session header.
  void readdress(Headers headers, CredentialsPtr credentials);

 private:
  friend class OwnMessages;
  Judged() = default;

  Request request_;
  mcp::Id id_;
  mcp::Kind kind_ = mcp::Kind::notification;
  mcp::Method method_ = mcp::Method::other;
  bool stateless_ = false;
};

}  // namespace callgate::gate
