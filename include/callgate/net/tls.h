#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "callgate/net/stream.h"

struct ssl_ctx_st;

namespace callgate::net {

/// Each is a PEM file, or empty.
struct TlsFiles {
  /// They are trusted beside the system's, and need not be roots.
  std::string authorities;
  /// It is offered to a server that asks for one.
  std::string certificate;
  /// If it is empty, the key is in the certificate's file.
  std::string key;
};

/// Whom a TLS client trusts, and who it says that it is. Shared by all threads.
class TlsContext {
 public:
  /// Throws std::runtime_error.
  explicit TlsContext(const TlsFiles& files);

  /// Begins a handshake that checks the certificate's chain and that it names `host`. `done` is called once,
  /// later, with an empty string or what went wrong; only then may the returned stream be started.
  [[nodiscard]] StreamPtr connect(Loop& loop, StreamPtr socket, const std::string& host,
                                  std::function<void(std::string_view error)> done) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

/// A listener's certificate and key. Shared by all threads.
class TlsIdentity {
 public:
  /// Both files are PEM, and the first may hold a chain. Throws std::runtime_error.
  TlsIdentity(const std::string& certificate_file, const std::string& key_file);

  /// The stream may be started at once. A handshake that fails closes it.
  [[nodiscard]] StreamPtr accept(Loop& loop, StreamPtr socket) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace callgate::net
