#include "callgate/net/http_parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

#include "callgate/base/budget.h"
#include "callgate/base/prefetch.h"

namespace callgate::net {

namespace beast = boost::beast;
namespace http = beast::http;

/// Hides whether Beast's parser is the one for requests or for responses.
class HttpParser::Engine {
 public:
  virtual ~Engine() = default;
  virtual void restart() = 0;
  virtual std::size_t put(std::string_view input, beast::error_code& error) = 0;
  [[nodiscard]] virtual bool done() const = 0;
  [[nodiscard]] virtual bool needs_eof() const = 0;
};

template <bool IsRequest>
class HttpParser::BeastEngine final : public Engine {
 public:
  explicit BeastEngine(HttpParser& owner) : owner_(owner), parser_(std::in_place, owner) {}

  void restart() override { parser_.emplace(owner_); }
  std::size_t put(std::string_view input, beast::error_code& error) override {
    return parser_->put(boost::asio::const_buffer(input.data(), input.size()), error);
  }
  [[nodiscard]] bool done() const override { return parser_->is_done(); }
  [[nodiscard]] bool needs_eof() const override { return parser_->need_eof(); }

 private:
  class Parser final : public http::basic_parser<IsRequest> {
   public:
    explicit Parser(HttpParser& owner) : owner_(owner) {
      this->header_limit(UINT32_MAX);
      // Beast's limit is cumulative, and would end long streams.
      this->body_limit(boost::none);
    }

   private:
    using View = beast::string_view;
    using Error = beast::error_code;

    void on_request_impl(http::verb /*verb*/, View method, View target, int version,
                         Error& /*error*/) override {
      owner_.head_.method.assign(method.data(), method.size());
      owner_.head_.target.assign(target.data(), target.size());
      owner_.head_.http11 = version == 11;
    }
    void on_response_impl(int status, View /*reason*/, int version, Error& /*error*/) override {
      owner_.head_.status = status;
      owner_.head_.http11 = version == 11;
    }
    void on_field_impl(http::field field, View name, View value, Error& error) override {
      // Trailers arrive here too, after the head was judged.
      if (owner_.in_body_) return;
      if (++owner_.fields_ > kMaxFields) error = http::error::header_limit;
      if (field == http::field::content_length || field == http::field::transfer_encoding) {
        owner_.note_framing(field == http::field::content_length, value);
      } else if (field != http::field::connection && field != http::field::date &&
                 field != http::field::server) {
        owner_.head_.headers.add(name, value);
      }
    }
    void on_header_impl(Error& /*error*/) override {
      if (const auto length = this->content_length()) owner_.head_.length = *length;
      owner_.head_.keep_alive = this->keep_alive();
    }
    std::size_t on_body_impl(View body, Error& /*error*/) override {
      owner_.body_ = body;
      return body.size();
    }
    std::size_t on_chunk_body_impl(std::uint64_t /*remain*/, View body, Error& error) override {
      return on_body_impl(body, error);
    }
    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Error& /*error*/) override {}
    void on_chunk_header_impl(std::uint64_t /*size*/, View /*extensions*/, Error& /*error*/) override {}
    void on_finish_impl(Error& /*error*/) override {}

    HttpParser& owner_;
  };

  HttpParser& owner_;
  std::optional<Parser> parser_;
};

HttpParser::HttpParser(Side side, std::size_t max_head) : max_head_(max_head) {
  if (side == Side::request) {
    engine_ = std::make_unique<BeastEngine<true>>(*this);
  } else {
    engine_ = std::make_unique<BeastEngine<false>>(*this);
  }
}

std::string_view HttpHead::path() const {
  std::string_view rest = target;
  if (const auto authority = rest.starts_with('/') ? std::string_view::npos : rest.find("://");
      authority != std::string_view::npos)
    rest.remove_prefix(std::min(rest.find('/', authority + 3), rest.size()));
  rest = rest.substr(0, rest.find('?'));
  if (rest.size() > 1 && rest.ends_with('/')) rest.remove_suffix(1);
  return rest;
}

std::string_view HttpHead::query() const {
  const auto mark = target.find('?');
  return mark != std::string::npos ? std::string_view(target).substr(mark + 1) : "";
}

HttpParser::~HttpParser() = default;

void HttpParser::reset() {
  engine_->restart();
  scanned_ = fields_ = 0;
  in_body_ = framed_ = ambiguous_ = false;
  head_.method.clear();
  discard(head_.target);
  head_.headers.clear();
  head_.length.reset();
  head_.http11 = true;
}

void HttpParser::expect_data() const {
  constexpr std::size_t kUsualHeaders = 192;
  prefetch(engine_.get(), sizeof(BeastEngine<true>));
  prefetch(head_.headers.memory(), kUsualHeaders);
}

bool HttpParser::done() const {
  return engine_->done();
}

bool HttpParser::ends_at_close() const {
  return in_body_ && engine_->needs_eof();
}

HttpParser::Event HttpParser::next(std::string_view& input) {
  return in_body_ ? read_body(input) : read_head(input);
}

HttpParser::Event HttpParser::fail(int status, std::string message) {
  fault_ = {status, std::move(message)};
  return Event::fault;
}

/// Beast sees a head only when it is whole, since its own limit starts again with each partial one.
HttpParser::Event HttpParser::read_head(std::string_view& input) {
  // RFC 9112 allows an empty line before a request.
  if (input.starts_with("\r\n")) {
    input.remove_prefix(2);
    scanned_ = 0;
  }
  const auto window = input.substr(0, max_head_);
  std::size_t end = scanned_;
  for (;; ++end) {
    end = window.find('\n', end);
    if (end == std::string_view::npos) {
      scanned_ = window.empty() ? 0 : window.size() - 1;
      if (input.size() < max_head_) return Event::need_more;
      return fail(431, fmt::format("the headers are larger than {}; send fewer", format_size(max_head_)));
    }
    if (end == 0 || window[end - 1] != '\r') return fail(400, "a header line ends with a bare LF; use CRLF");
    if (end > 1 && window[end - 2] == '\n') break;
    if (end + 1 < window.size() && (window[end + 1] == ' ' || window[end + 1] == '\t')) {
      return fail(400, "a header is folded over several lines; put it on one");
    }
  }
  beast::error_code error;
  input.remove_prefix(engine_->put(input.substr(0, end + 1), error));
  if (error == http::error::header_limit) {
    return fail(431, fmt::format("there are more than {} headers; send fewer", kMaxFields));
  }
  if (error) return fail(400, fmt::format("this is not valid HTTP/1.1 ({})", error.message()));
  in_body_ = true;
  head_.has_body = !done();
  if (!ambiguous_) return Event::head;
  return fail(400,
              "the body's length is ambiguous; send one Content-Length, or Transfer-Encoding: chunked alone");
}

void HttpParser::note_framing(bool is_length, std::string_view value) {
  const bool plain =
      is_length ? text::parse_unsigned(value).has_value() : head_.http11 && text::iequals(value, "chunked");
  ambiguous_ = std::exchange(framed_, true) || !plain;
}

HttpParser::Event HttpParser::read_body(std::string_view& input) {
  body_ = {};
  while (!input.empty()) {
    beast::error_code error;
    const std::size_t used = engine_->put(input, error);
    input.remove_prefix(used);
    if (error && error != http::error::need_more) {
      return fail(400, fmt::format("the chunked body is malformed ({})", error.message()));
    }
    if (body_.empty() && (error ? input.size() : used) > kMaxChunkLine) {
      return fail(400,
                  fmt::format("a chunk's size line or the trailers pass {}", format_size(kMaxChunkLine)));
    }
    if (!body_.empty() || done()) return Event::body;
    if (error) break;
  }
  return Event::need_more;
}

}  // namespace callgate::net
