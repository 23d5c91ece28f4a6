#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "callgate/base/budget.h"
#include "callgate/net/http_parser.h"
#include "callgate/net/tls.h"

namespace callgate::net {

struct HttpLimits {
  std::size_t max_head = HttpParser::kMaxHead;
  std::size_t max_body = 16 * kMiB;
  std::size_t max_connections = 16384;
  Duration header_timeout = std::chrono::seconds(10);
  /// How long a client may stay idle between requests, stall in a body, or read nothing of an answer.
  Duration client_timeout = std::chrono::seconds(75);
};

inline constexpr std::string_view kJsonFields = "Content-Type: application/json\r\n";
/// Whatever the body holds, a browser takes it as text.
inline constexpr std::string_view kTextFields =
    "Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n";

/// How a handler answers the request in hand: begin(), any write(), then finish() or abort().
class HttpResponder {
 public:
  /// `fields` is whole header lines. Without a `length`, the body is a stream.
  /// An answer that begins before the request's body was read ends the connection.
  virtual void begin(int status, std::string_view fields, std::optional<std::size_t> length) = 0;
  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
  /// Drops the connection, which tells the client that the answer is incomplete.
  virtual void abort() = 0;

  /// From on_head(): leaves the body unread until the handler answers or calls read_on().
  virtual void suspend() = 0;
  virtual void read_on() = 0;
  /// The client has shown who it is. Its connection is no longer evicted for others, and what it sends or
  /// leaves unread counts toward the owner's share of memory.
  virtual void vouch(Budget::Owner owner) = 0;
  /// Call before begin().
  virtual void close_after_answer() = 0;

  [[nodiscard]] virtual bool congested() const = 0;
  [[nodiscard]] virtual const std::string& peer() const = 0;

  void respond(int status, std::string_view fields, std::string_view body) {
    begin(status, fields, body.size());
    write(body);
    finish();
  }

 protected:
  ~HttpResponder() = default;
};

/// Serves one connection's requests in turn. It is destroyed when the client leaves.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;
  /// Whether a connection counts as unauthenticated until it is vouched for.
  [[nodiscard]] virtual bool authenticates() const { return false; }
  /// May answer at once, and then the body is never read. `head` lasts until the answer.
  virtual void on_head(const HttpHead& head) = 0;
  virtual void on_request(HttpHead& head, std::string body, Lease lease) = 0;
  /// Must answer at once. The connection then closes.
  virtual void on_fault(const HttpFault& fault) = 0;
  virtual void on_drained() {}
  /// The answer is complete, and nothing of the handler's is at work.
  virtual void on_answered() {}
};

/// What the servers of all loops have in common.
struct HttpShared {
  HttpLimits limits;
  Budget& budget;
  std::atomic<std::size_t> connections{0};
  /// Those of them that nobody has vouched for.
  std::atomic<std::size_t> unauthenticated{0};
};

class HttpConnection;

/// A connection's place among those that are evicted when there are too many.
struct EvictionEntry : Linked<EvictionEntry> {
  HttpConnection* connection;
};

/// The HTTP/1.1 connections of one loop.
class HttpServer {
 public:
  using MakeHandler = std::function<std::unique_ptr<HttpHandler>(HttpResponder&)>;

  HttpServer(Loop& loop, HttpShared& shared, MakeHandler make_handler);
  ~HttpServer();

  /// `tls` is null for plain HTTP.
  void adopt(os::Descriptor socket, std::string peer, const TlsIdentity* tls);
  /// Closes idle connections now and the others after their answer, and then calls `done`.
  void drain(Task done);

 private:
  friend class HttpConnection;
  /// Counts a new connection, for which an unauthenticated one may be evicted. False if there is no room for
  /// it.
  bool admit();
  void remove(const HttpConnection* connection);

  Loop& loop_;
  HttpShared& shared_;
  MakeHandler make_handler_;
  std::unordered_map<const HttpConnection*, std::unique_ptr<HttpConnection>> connections_;
  /// The oldest is first.
  List<EvictionEntry> evictable_;
  /// They must leave descriptors for the other connections.
  std::size_t most_unauthenticated_;
  bool draining_ = false;
  Task on_empty_;
};

}  // namespace callgate::net
