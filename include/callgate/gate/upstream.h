#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "callgate/gate/transport.h"
#include "callgate/mcp/id.h"
#include "callgate/mcp/message.h"
#include "callgate/net/flow.h"

namespace callgate::gate {

/// A request that the gate has let through. Only the gate can make one and upstreams accept nothing else,
/// so the compiler sees to it that nothing unjudged is sent.
class Judged {
 public:
  Judged(Judged&&) noexcept = default;
  Judged& operator=(Judged&&) noexcept = default;
  ~Judged() = default;

  /// Its session is the server's own id.
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] mcp::Kind kind() const { return kind_; }
  [[nodiscard]] mcp::Method method() const { return method_; }
  [[nodiscard]] const mcp::Id& id() const { return id_; }
  /// Whether it is of a revision without sessions.
  [[nodiscard]] bool stateless() const { return stateless_; }

  [[nodiscard]] Request&& take_request() && { return std::move(request_); }
  /// A copy, if this opens a session: the one request that may be tried twice.
  [[nodiscard]] std::optional<Judged> again() const {
    if (method_ != mcp::Method::initialize || !id_ || stateless_ || request_.session) return std::nullopt;
    Judged copy;
    copy.request_ = {.body = request_.body,
                     .headers = request_.headers,
                     .caller = request_.caller,
                     .credentials = request_.credentials};
    copy.id_ = id_;
    copy.kind_ = kind_;
    copy.method_ = method_;
    return copy;
  }

 private:
  friend class Call;
  friend class OwnMessages;
  explicit Judged(Request&& request) : request_(std::move(request)) {}
  Judged() = default;

  Request request_;
  mcp::Id id_;
  mcp::Kind kind_ = mcp::Kind::notification;
  mcp::Method method_ = mcp::Method::other;
  bool stateless_ = false;
};

struct Failure {
  int status = 502;
  /// For the agent and the log, so it holds no secret.
  std::string message;
  /// False only if the server provably never got the request.
  bool sent = true;
  /// The connection broke, where the server itself may live on.
  bool interrupted = false;
  /// The server does not speak the transport that was tried.
  bool other_transport = false;
  int code = mcp::kInternalError;
  /// The server's `WWW-Authenticate`, if it is for the client.
  std::string challenge;
};

/// The gate's side of an exchange. on_failure() may come at any point, in place of on_end().
class UpstreamSink : public ReplySink {
 public:
  virtual void on_failure(const Failure& failure) = 0;

 protected:
  ~UpstreamSink() = default;
};

/// A way to reach a server, from one loop. It sends each request at most once.
class Upstream {
 public:
  virtual ~Upstream() = default;
  [[nodiscard]] virtual net::FlowPtr send(Judged&& judged, UpstreamSink& sink) = 0;
  [[nodiscard]] virtual std::shared_ptr<const CallerCredentials> credentials_for(
      const identity::CallerPtr& /*caller*/) {
    return nullptr;
  }
  /// Whether it can keep apart two requests of one session that have the same id.
  [[nodiscard]] virtual bool takes_equal_ids() const { return false; }
  /// Whether the server gets the `Mcp-*` headers.
  [[nodiscard]] virtual bool reads_mirror() const { return false; }
};

}  // namespace callgate::gate
