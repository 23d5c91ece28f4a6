#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/budget.h"
#include "callgate/base/headers.h"
#include "callgate/base/url.h"
#include "callgate/identity/caller.h"
#include "callgate/mcp/sse.h"
#include "callgate/net/flow.h"
#include "callgate/os/spawn.h"

namespace callgate::accounts {
struct Token;
}

/// What passes through the gate, on any transport: one request, and a reply of any number of messages.
/// The shape is Streamable HTTP's, the richest; other transports adapt to it.
namespace callgate::gate {

inline constexpr std::string_view kInvalidTokenChallenge = R"(Bearer error="invalid_token")";

enum class Verb : std::uint8_t {
  post,    ///< carries one message
  listen,  ///< opens or resumes a session's stream of the server's own messages
  end_session,
};

/// How one caller's requests are presented to a server whose config depends on the caller.
struct CallerCredentials {
  Headers headers;
  std::optional<Url> url;
  os::Launch launch;
  /// Equal credentials have equal digests.
  std::string digest;
  /// Why the caller has none, for the operator.
  std::string error;
  /// It is null unless each caller has an account at the server.
  std::shared_ptr<const accounts::Token> token;
  /// The token is not at hand, and must be fetched.
  bool is_pending = false;
};
using CredentialsPtr = std::shared_ptr<const CallerCredentials>;

struct Request {
  Verb verb = Verb::post;
  std::string body;
  Lease lease;  ///< covers `body`
  /// These are only the headers that may go upstream.
  Headers headers;
  std::optional<std::string> session;
  identity::CallerPtr caller = identity::anonymous();
  /// Set by the gate. Null where all callers are presented alike.
  CredentialsPtr credentials;
  std::string address;
  /// The client's own transport has the `Mcp-*` headers, so those here are its word and not callgate's.
  bool has_mirror = true;
  /// The frontend knows that the client takes forms, where no session may say so.
  bool can_elicit = false;
  /// Set where `session` is one that callgate opened for the client: the nonce of the client's own, which
  /// counters and records go by. It is empty for a client without sessions.
  std::optional<std::string> client_session;
  /// Where no connection waits for the answer: what counts it against its caller and its server meanwhile.
  std::shared_ptr<const void> claims;
  /// Set by the gate on `initialize`: sessions that look idle to the server, and must not give way to this
  /// one.
  std::vector<std::string> waiting_sessions;
};

/// One of a server's open requests, for as long as it is held.
struct EndOccupancy {
  void operator()(std::atomic<std::size_t>* requests) const { --*requests; }
};
using Occupancy = std::unique_ptr<std::atomic<std::size_t>, EndOccupancy>;

enum class Body : std::uint8_t {
  json,    ///< one message, or nothing
  events,  ///< a stream of messages
  other,   ///< not MCP, such as an error page
};

struct ReplyHead {
  int status = 200;
  Body body = Body::json;
  std::optional<std::size_t> length;
  /// The server's id on the way in, callgate's on the way out. Empty if there is none.
  std::string session;
  Headers headers;
  /// Nothing but the connection's end may frame it, so a cut would look like its end.
  bool may_end_at_close = false;
  /// The request was turned away before anything could act on it, so it may be sent again.
  bool was_turned_away = false;
};

/// Receives a reply: on_head(), then messages, then on_end(). Any of them may come before the call that
/// started the exchange has returned. A body that is not a stream is exactly one message, perhaps empty.
class ReplySink {
 public:
  virtual void on_head(ReplyHead head) = 0;
  /// A leading part of a message. Views last only for the call.
  virtual void on_piece(std::string_view piece) = 0;
  /// The rest of a message.
  virtual void on_message(std::string_view rest, const mcp::EventFields& fields) = 0;
  virtual void on_comment(std::string_view /*comment*/) {}
  virtual void on_end() = 0;

 protected:
  ~ReplySink() = default;
};

/// The client's side of an exchange. Its reply always ends with on_end(), unless it is cancelled.
class ClientSink : public ReplySink {
 public:
  /// The message whose pieces have come will never be complete. An error follows, if the transport can take
  /// it.
  virtual void on_cut() = 0;

 protected:
  ~ClientSink() = default;
};

/// What a frontend hands its requests to: a gate, or something that stands before gates.
class Service {
 public:
  virtual ~Service() = default;
  /// Starts an exchange. Dropping the flow says that the client has left.
  [[nodiscard]] virtual net::FlowPtr submit(Request&& request, ClientSink& sink) = 0;
  /// Starts an exchange whose reply nobody wants.
  virtual void submit_unattended(Request request) = 0;
};

}  // namespace callgate::gate
