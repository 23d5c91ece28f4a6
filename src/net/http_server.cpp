#include "callgate/net/http_server.h"

#include <unistd.h>

#include "http_connection.h"

namespace callgate::net {

HttpServer::HttpServer(Loop& loop, HttpShared& shared, MakeHandler make_handler)
    : loop_(loop),
      shared_(shared),
      make_handler_(std::move(make_handler)),
      most_unauthenticated_(static_cast<std::size_t>(sysconf(_SC_OPEN_MAX)) / 2) {}

HttpServer::~HttpServer() = default;

void HttpServer::adopt(os::Descriptor socket, std::string peer, const TlsIdentity* tls) {
  if (draining_) return;
  StreamPtr stream = open_socket(loop_, std::move(socket));
  if (tls != nullptr) stream = tls->accept(loop_, std::move(stream));
  auto connection = std::make_unique<HttpConnection>(*this, std::move(stream), std::move(peer));
  const HttpConnection* key = connection.get();
  connections_.emplace(key, std::move(connection));
}

bool HttpServer::admit() {
  const std::size_t open = ++shared_.connections;
  const std::size_t unauthenticated = shared_.unauthenticated;
  if (open <= shared_.limits.max_connections && unauthenticated < most_unauthenticated_) return true;
  if (evictable_.empty()) return open <= shared_.limits.max_connections + unauthenticated;
  evictable_.front().connection->evict();
  return true;
}

void HttpServer::drain(Task done) {
  draining_ = true;
  on_empty_ = std::move(done);
  for (const auto& [key, connection] : connections_) connection->close_if_idle();
  remove(nullptr);
}

void HttpServer::remove(const HttpConnection* connection) {
  connections_.erase(connection);
  if (connections_.empty() && on_empty_) std::exchange(on_empty_, nullptr)();
}

}  // namespace callgate::net
