#pragma once

#include <functional>
#include <memory>
#include <string>

#include "callgate/gate/judged.h"
#include "callgate/net/flow.h"

namespace callgate::gate {

struct Failure {
  int status = 502;
  /// The agent and the log see it, so it holds no secret.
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
  [[nodiscard]] virtual CredentialsPtr credentials_for(const identity::CallerPtr& /*caller*/) {
    return nullptr;
  }
  /// Fetches credentials that are pending. `done` is called later, on this loop.
  virtual void fetch_credentials(const identity::CallerPtr& /*caller*/,
                                 const std::function<void(CredentialsPtr)>& /*done*/) {}
  /// The link by which the caller connects its account. It is empty if the server has no such accounts.
  [[nodiscard]] virtual std::string link_for(const identity::Caller& /*caller*/) const { return {}; }
  /// Whether it can keep apart two requests of one session that have the same id.
  [[nodiscard]] virtual bool takes_equal_ids() const { return false; }
  /// Whether the server gets the `Mcp-*` headers.
  [[nodiscard]] virtual bool reads_mirror() const { return false; }
};

}  // namespace callgate::gate
