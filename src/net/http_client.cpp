#include "callgate/net/http_client.h"

#include <fmt/format.h>

#include "tls_alerts.h"

namespace callgate::net {
namespace {

/// How long a connection may rest: less than the `Keep-Alive: timeout=N` that its server announced.
Duration idle_limit(const Headers& headers) {
  constexpr std::string_view kTimeout = "timeout=";
  auto hint = headers.find("Keep-Alive").value_or("");
  const auto at = hint.find(kTimeout);
  if (at == std::string_view::npos) return HttpClient::kMaxIdle;
  hint.remove_prefix(at + kTimeout.size());
  const auto seconds =
      std::min<std::uint64_t>(text::parse_unsigned(hint.substr(0, hint.find(','))).value_or(5), 5);
  return HttpClient::kMaxIdle * static_cast<int>(seconds) / 5;
}

}  // namespace

class HttpClient::Connection final : public std::enable_shared_from_this<Connection>, Stream::Handler {
 public:
  Connection(HttpClient& client, StreamPtr stream) : client_(client), stream_(std::move(stream)) {
    stream_->start(*this);
  }

  /// `owner` is the exchange's hold on this connection, which is let go when the response ends.
  void send(std::string_view head, std::string_view body, Receiver& receiver,
            std::shared_ptr<Connection>& owner) {
    idle_timer_.cancel();
    receiver_ = &receiver;
    owner_ = &owner;
    if (const ForwardProxy* proxy = client_.plain_proxy_) {
      const Destination& server = client_.dialer_.destination();
      stream_->write(proxy->readdress(head, Url{"http", server.host, server.port}.authority()));
    } else {
      stream_->write(head);
    }
    stream_->write(body);
    stream_->resume_reading();
  }

  /// An idle connection is not read, so the kernel is asked whether the server has closed it.
  [[nodiscard]] bool still_open() const { return !stream_->has_news(); }

  void pause() const { stream_->pause_reading(); }
  void resume() const { stream_->resume_reading(); }

  void close() {
    receiver_ = nullptr;
    stream_.reset();
    if (owner_ != nullptr) {
      std::exchange(owner_, nullptr)->reset();
    } else {
      std::erase_if(client_.idle_, [this](const auto& idle) { return idle.get() == this; });
    }
  }

 private:
  void on_data(std::string_view bytes) override {
    const auto self = shared_from_this();
    if (receiver_ == nullptr) {
      close();
      return;
    }
    backlog_.feed(bytes, [this](std::string_view& input) {
      while (receiver_ != nullptr && step(input)) {
      }
    });
  }

  bool step(std::string_view& input) {
    switch (parser_.next(input)) {
      case HttpParser::Event::need_more: return false;
      case HttpParser::Event::fault:
        fail("its answer is malformed: " + parser_.fault().message);
        return false;
      case HttpParser::Event::head: return on_head(input);
      case HttpParser::Event::body: break;
    }
    if (parser_.done()) {
      finish(parser_.body(), input.empty());
      return false;
    }
    receiver_->on_body(parser_.body(), false);
    return true;
  }

  bool on_head(std::string_view rest) {
    constexpr int kMostInterim = 16;
    HttpHead& head = parser_.head();
    if (head.status < 200) {
      if (head.status < 100 || head.status == 101 || ++interim_ > kMostInterim) {
        fail(fmt::format("it answered {} and gave no final status", head.status));
      }
      parser_.reset();
      return true;
    }
    if (const ForwardProxy* proxy = client_.plain_proxy_) {
      if (const std::string refusal = proxy->find_refusal(head); !refusal.empty()) {
        fail(refusal, head.status != 407);
        return false;
      }
    }
    interim_ = 0;
    idle_limit_ = head.keep_alive ? idle_limit(head.headers) : Duration::zero();
    receiver_->on_response(head);
    if (receiver_ == nullptr || !parser_.done()) return true;
    finish({}, rest.empty());
    return false;
  }

  /// The connection is free before the receiver hears, so that its next request can use it.
  void finish(std::string_view last_piece, bool clean) {
    Receiver* receiver = std::exchange(receiver_, nullptr);
    if (clean && idle_limit_ > Duration::zero() && stream_->queued() == 0 &&
        client_.idle_.size() < kMaxIdleConnections) {
      client_.idle_.push_back(std::move(*std::exchange(owner_, nullptr)));
      parser_.reset();
      stream_->pause_reading();
      idle_timer_.set(idle_limit_);
    } else {
      close();
    }
    receiver->on_body(last_piece, true);
  }

  void on_closed(std::string_view error) override {
    const auto self = shared_from_this();
    if (receiver_ != nullptr && error.empty() && parser_.ends_at_close()) {
      finish({}, false);
    } else {
      fail(error.empty() ? "it closed the connection" : error, error != kCertificateRefused);
    }
  }

  void fail(std::string_view error, bool sent = true) {
    Receiver* receiver = receiver_;
    close();
    if (receiver != nullptr) receiver->on_error(error, sent);
  }

  HttpClient& client_;
  StreamPtr stream_;
  HttpParser parser_{HttpParser::Side::response};
  Backlog backlog_;
  Receiver* receiver_ = nullptr;
  std::shared_ptr<Connection>* owner_ = nullptr;
  int interim_ = 0;
  Duration idle_limit_{};
  Timer idle_timer_{client_.loop_, [this] { shared_from_this()->close(); }};
};

class HttpClient::Exchange final : public Flow {
 public:
  Exchange(HttpClient& client, std::string_view head, std::string_view body, Receiver& receiver)
      : connection_(client.take_idle()) {
    if (connection_) {
      connection_->send(head, body, receiver, connection_);
      return;
    }
    attempt_ =
        client.dialer_.dial([this, &client, head, body, &receiver](StreamPtr stream, std::string_view error) {
          attempt_.reset();
          if (!stream) {
            receiver.on_error(error, false);
            return;
          }
          connection_ = std::make_shared<Connection>(client, std::move(stream));
          connection_->send(head, body, receiver, connection_);
        });
  }

  void pause() override {
    if (connection_) connection_->pause();
  }
  void resume() override {
    if (connection_) connection_->resume();
  }
  void cancel() override {
    attempt_.reset();
    if (const auto connection = connection_) connection->close();
  }

 private:
  std::shared_ptr<Connection> connection_;
  std::shared_ptr<Dialer::Attempt> attempt_;
};

HttpClient::HttpClient(Loop& loop, Destination destination)
    : loop_(loop),
      dialer_(loop, std::move(destination)),
      plain_proxy_(dialer_.destination().tls ? nullptr : dialer_.destination().proxy.get()) {}

HttpClient::~HttpClient() = default;

std::shared_ptr<HttpClient::Connection> HttpClient::take_idle() {
  while (!idle_.empty()) {
    auto connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->still_open()) return connection;
  }
  return nullptr;
}

FlowPtr HttpClient::send(std::string_view head, std::string_view body, Receiver& receiver) {
  return FlowPtr(std::make_shared<Exchange>(*this, head, body, receiver));
}

Duration retry_after(const Headers& headers, std::chrono::seconds longest) {
  const auto seconds = text::parse_unsigned(headers.find("Retry-After").value_or("")).value_or(0);
  return std::chrono::seconds(std::min<std::uint64_t>(seconds, longest.count()));
}

}  // namespace callgate::net
