#include "callgate/net/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "callgate/base/url.h"
#include "callgate/os/certificates.h"
#include "tls_alerts.h"

namespace callgate::net {
namespace {

constexpr std::size_t kRecordSize = 16 * kKiB;

std::string openssl_reason() {
  const auto code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return os::describe_error(ERR_GET_REASON(code));

  return reason != nullptr ? reason : "unknown error";
}

std::string reading_error() {
  constexpr std::array kAlerts{SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED, SSL_R_TLSV1_ALERT_UNKNOWN_CA,
                               SSL_R_SSLV3_ALERT_BAD_CERTIFICATE, SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED};
  if (std::ranges::count(kAlerts, ERR_GET_REASON(ERR_peek_error())) > 0)
    return std::string(kCertificateRefused);
  return "TLS: " + openssl_reason();
}

/// OpenSSL over memory buffers, so that it never touches the socket or blocks.
class TlsStream final : public Stream, public std::enable_shared_from_this<TlsStream>, Stream::Handler {
 public:
  using Done = std::function<void(std::string_view)>;

  TlsStream(Loop& loop, SSL_CTX* context, StreamPtr socket, Done done)
      : socket_(std::move(socket)),
        ssl_(SSL_new(context), SSL_free),
        done_(std::move(done)),
        pump_(loop, [this] { pump(); }) {
    if (!ssl_) throw std::bad_alloc();
    SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  }

  /// Reading does the handshake.
  void accept() {
    SSL_set_accept_state(ssl_.get());
    socket_->start(*this);
  }

  void connect(std::string host) {
    SSL* ssl = ssl_.get();
    SSL_set_connect_state(ssl);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (host.ends_with('.')) host.pop_back();
    // RFC 6066 forbids an address in SNI.
    name_is_set_ =
        canonical_address(host)
            ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1
            : SSL_set1_host(ssl, host.c_str()) == 1 && SSL_set_tlsext_host_name(ssl, host.data()) == 1;
    socket_->start(*this);
    pump_.schedule();
  }

  void start(Stream::Handler& handler) override {
    handler_ = &handler;
    pump_.schedule();
  }

  void write(std::string_view bytes) override {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kRecordSize))) {
      const auto record = bytes.substr(0, kRecordSize);
      plain_ += record;
      if (plain_.size() >= kRecordSize) encrypt();
    }
    pump_.schedule();
  }

  void pause_reading() override { socket_->pause_reading(); }
  void resume_reading() override { socket_->resume_reading(); }

  void finish_writing() override {
    say_goodbye();
    socket_->finish_writing();
  }

  /// Does not wait for the peer's goodbye, which may never come.
  void close() override {
    handler_ = nullptr;
    done_ = nullptr;
    pump_.cancel();
    say_goodbye();
    socket_->close();
  }

  [[nodiscard]] std::size_t queued() const override { return socket_->queued(); }
  [[nodiscard]] std::uint64_t written() const override { return socket_->written(); }
  [[nodiscard]] bool has_news() override { return socket_->has_news(); }

 private:
  void on_data(std::string_view bytes) override {
    BIO_write(SSL_get_rbio(ssl_.get()), bytes.data(), static_cast<int>(bytes.size()));
    pump();
  }

  void on_closed(std::string_view error) override {
    const auto self = shared_from_this();
    end(error.empty() && done_ ? "the connection was closed" : error);
  }

  void on_drained() override {
    if (handler_ != nullptr) handler_->on_drained();
  }

  void pump() {
    const auto self = shared_from_this();
    if (done_) shake_hands();
    if (done_) return;
    encrypt();
    std::array<char, kRecordSize> plain;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before use
    while (handler_ != nullptr) {
      ERR_clear_error();
      const int size = SSL_read(ssl_.get(), plain.data(), plain.size());
      if (size > 0) {
        handler_->on_data({plain.data(), static_cast<std::size_t>(size)});
        continue;
      }
      const int status = SSL_get_error(ssl_.get(), size);
      if (status == SSL_ERROR_WANT_READ) break;
      // An alert tells the peer why.
      send_records();
      end(status == SSL_ERROR_ZERO_RETURN ? "" : reading_error());
    }
    send_records();
  }

  void shake_hands() {
    if (!name_is_set_) {
      end("the host name cannot be checked");
      return;
    }
    ERR_clear_error();
    const int result = SSL_do_handshake(ssl_.get());
    const int status = SSL_get_error(ssl_.get(), result);
    send_records();
    if (status == SSL_ERROR_WANT_READ) return;
    const auto verdict = SSL_get_verify_result(ssl_.get());
    if (result == 1) {
      std::exchange(done_, nullptr)("");
    } else if (verdict != X509_V_OK) {
      end(fmt::format("its certificate was refused ({}); check the URL, or name its authority with --ca-file",
                      X509_verify_cert_error_string(verdict)));
    } else {
      end(openssl_reason());
    }
  }

  void encrypt() {
    if (plain_.empty()) return;
    // A memory buffer takes everything, so this fails only on a dead connection, which reading reports.
    SSL_write(ssl_.get(), plain_.data(), static_cast<int>(plain_.size()));
    discard(plain_);
    send_records();
  }

  void send_records() {
    BIO* records = SSL_get_wbio(ssl_.get());
    char* data = nullptr;
    const auto size = BIO_get_mem_data(records, &data);
    if (size <= 0) return;
    socket_->write({data, static_cast<std::size_t>(size)});
    std::ignore = BIO_reset(records);
  }

  void say_goodbye() {
    if (SSL_is_init_finished(ssl_.get()) != 1) return;
    encrypt();
    SSL_shutdown(ssl_.get());
    ERR_clear_error();
    send_records();
  }

  void end(std::string_view error) {
    if (done_) {
      std::exchange(done_, nullptr)(fmt::format("TLS failed: {}", error));
    } else if (auto* handler = std::exchange(handler_, nullptr)) {
      handler->on_closed(error);
    }
  }

  StreamPtr socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  Done done_;
  Deferred pump_;
  Stream::Handler* handler_ = nullptr;
  std::string plain_;
  bool name_is_set_ = false;
};

std::shared_ptr<SSL_CTX> make_context(const SSL_METHOD* method) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1)
    throw std::runtime_error("cannot set up TLS: " + openssl_reason());
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  return context;
}

void use_certificate(SSL_CTX* context, const std::string& certificate_file, const std::string& key_file) {
  // OpenSSL would otherwise ask the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) != 1) {
    throw std::runtime_error(
        fmt::format("cannot load {}: {}; it must hold PEM certificates, with any authorities last",
                    certificate_file, openssl_reason()));
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw std::runtime_error(
        fmt::format("cannot load {}: {}; it must hold the key of {}, in PEM without a passphrase", key_file,
                    openssl_reason(), certificate_file));
  }
}

/// OpenSSL knows only the paths of the system that built it, and the released binary runs on others too.
void trust_system(SSL_CTX* context) {
  if (SSL_CTX_set_default_verify_paths(context) != 1)
    throw std::runtime_error("cannot set up TLS: " + openssl_reason());
  if (os::environment("SSL_CERT_FILE") || os::environment("SSL_CERT_DIR") ||
      access(X509_get_default_cert_file(), R_OK) == 0)
    return;
  if (const auto bundle = os::system_certificates()) SSL_CTX_load_verify_file(context, bundle->c_str());
  // An empty bundle leaves nothing trusted, which each handshake then reports.
  ERR_clear_error();
}

}  // namespace

TlsIdentity::TlsIdentity(const std::string& certificate_file, const std::string& key_file)
    : context_(make_context(TLS_server_method())) {
  SSL_CTX* context = context_.get();
  // Sessions resume by ticket, so no client costs memory once it has left.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  if (SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") != 1)
    throw std::runtime_error("cannot set up TLS: " + openssl_reason());
  use_certificate(context, certificate_file, key_file);
}

StreamPtr TlsIdentity::accept(Loop& loop, StreamPtr socket) const {
  auto stream = std::make_shared<TlsStream>(loop, context_.get(), std::move(socket), nullptr);
  stream->accept();
  return StreamPtr(std::move(stream));
}

TlsContext::TlsContext(const TlsFiles& files) : context_(make_context(TLS_client_method())) {
  SSL_CTX* context = context_.get();
  trust_system(context);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  if (!files.certificate.empty())
    use_certificate(context, files.certificate, files.key.empty() ? files.certificate : files.key);
  if (!files.authorities.empty() && SSL_CTX_load_verify_file(context, files.authorities.c_str()) != 1) {
    throw std::runtime_error(fmt::format("cannot load the CA file {}: {}; it must hold PEM certificates",
                                         files.authorities, openssl_reason()));
  }
}

StreamPtr TlsContext::connect(Loop& loop, StreamPtr socket, const std::string& host,
                              std::function<void(std::string_view)> done) const {
  auto stream = std::make_shared<TlsStream>(loop, context_.get(), std::move(socket), std::move(done));
  stream->connect(host);
  return StreamPtr(std::move(stream));
}

}  // namespace callgate::net
