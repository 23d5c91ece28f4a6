#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "callgate/net/dialer.h"
#include "callgate/net/flow.h"
#include "callgate/net/http_parser.h"

namespace callgate::net {

/// HTTP/1.1 to one origin, over a pool of kept-alive connections. It never sends a request twice.
class HttpClient {
 public:
  /// Node and uvicorn close an idle connection after 5 s, and a request that meets that close is lost.
  static constexpr Duration kMaxIdle{4000};
  static constexpr std::size_t kMaxIdleConnections = 256;

  /// Gets on_response(), then on_body() until `last`; or on_error() at any point. Never from within send().
  class Receiver {
   public:
    virtual void on_response(HttpHead& head) = 0;
    virtual void on_body(std::string_view piece, bool last) = 0;
    /// `sent` is false only if no byte of the request can have reached the server.
    virtual void on_error(std::string_view error, bool sent) = 0;

   protected:
    ~Receiver() = default;
  };

  HttpClient(Loop& loop, Destination destination);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// `head` ends with its empty line. It and `body` must live until the receiver is first called.
  [[nodiscard]] FlowPtr send(std::string_view head, std::string_view body, Receiver& receiver);

 private:
  class Connection;
  class Exchange;

  std::shared_ptr<Connection> take_idle();

  Loop& loop_;
  Dialer dialer_;
  /// Null unless requests are handed to a proxy as they are.
  const ForwardProxy* plain_proxy_;
  std::vector<std::shared_ptr<Connection>> idle_;  ///< the most recently used is last
};

/// The wait that a Retry-After header asks for, up to `longest`. It is zero unless that is given in seconds.
Duration retry_after(const Headers& headers, std::chrono::seconds longest);

}  // namespace callgate::net
