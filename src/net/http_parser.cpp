#include "callgate/net/http_parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "callgate/base/budget.h"
#include "callgate/base/scan.h"
#include "callgate/base/text.h"

namespace callgate::net {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;

constexpr const char* kAmbiguousLength =
    "the body's length is ambiguous; send one Content-Length, or Transfer-Encoding: chunked alone";

}  // namespace

/// Beast's parser for one message, which puts what it reads into its owner.
template <bool IsRequest>
class HttpParser::Beast final : public http::basic_parser<IsRequest> {
 public:
  explicit Beast(HttpParser& owner) : owner_(owner), head_(owner.head_) {
    // Beast's limit on a body is cumulative, and would end long streams.
    this->body_limit(boost::none);
    this->header_limit(UINT32_MAX);
  }

 private:
  using View = boost::beast::string_view;

  void on_request_impl(http::verb /*verb*/, View method, View target, int version,
                       BeastError& /*error*/) override {
    head_.method.append(method.data(), method.size());
    head_.target.append(target.data(), target.size());
    head_.http11 = version == 11;
  }

  void on_response_impl(int status, View /*reason*/, int version, BeastError& /*error*/) override {
    head_.status = status;
    head_.http11 = version == 11;
  }

  void on_field_impl(http::field field, View name, View value, BeastError& error) override {
    if (field == http::field::content_length || field == http::field::transfer_encoding) {
      // Beast accepts repeats, lists of lengths, other codings, and chunks in HTTP/1.0.
      const bool is_plain = field == http::field::content_length
                                ? text::parse_unsigned(value).has_value()
                                : head_.http11 && text::iequals(value, "chunked");
      if (std::exchange(is_framed_, true) || !is_plain) error = http::error::bad_content_length;
    } else if (field != http::field::connection && field != http::field::date &&
               field != http::field::server) {
      head_.headers.add(name, value);
    }
  }

#if BOOST_VERSION >= 109000
  /// Beast is never given a trailer.
  void on_trailer_field_impl(http::field /*field*/, View /*name*/, View /*value*/,
                             BeastError& /*error*/) override {}
#endif

  void on_header_impl(BeastError& /*error*/) override {
    if (const auto length = this->content_length()) head_.length = *length;
    head_.keep_alive = this->keep_alive();
    head_.has_body = !this->is_done();
    if (this->is_done()) return;
    owner_.now_.stage = this->need_eof() ? Stage::until_close : Stage::data;
    if (this->chunked()) owner_.now_.stage = Stage::chunk_size;
  }

  std::size_t on_body_impl(View body, BeastError& /*error*/) override {
    owner_.body_ = body;
    return body.size();
  }

  void on_chunk_header_impl(std::uint64_t size, View /*extensions*/, BeastError& /*error*/) override {
    if (size > 0) owner_.now_.stage = Stage::data;
  }

  std::size_t on_chunk_body_impl(std::uint64_t left, View body, BeastError& error) override {
    if (left == body.size()) owner_.now_.stage = Stage::chunk_end;
    return on_body_impl(body, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, BeastError& /*error*/) override {}
  void on_finish_impl(BeastError& /*error*/) override { owner_.now_.stage = Stage::done; }

  HttpParser& owner_;
  HttpHead& head_;
  bool is_framed_ = false;
};

struct HttpParser::Engine {
  std::optional<Beast<true>> request;
  std::optional<Beast<false>> response;

  std::size_t put(std::string_view bytes, BeastError& error) {
    const boost::asio::const_buffer buffer(bytes.data(), bytes.size());
    return request ? request->put(buffer, error) : response->put(buffer, error);
  }
};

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

HttpParser::HttpParser(Side side, std::size_t max_head)
    : max_head_(max_head), side_(side), engine_(std::make_unique<Engine>()) {
  reset();
}

HttpParser::~HttpParser() = default;

void HttpParser::reset() {
  if (side_ == Side::request) {
    engine_->request.emplace(*this);
  } else {
    engine_->response.emplace(*this);
  }
  now_ = {};
  discard(head_.method);
  discard(head_.target);
  head_.headers.clear();
  head_.length.reset();
  head_.http11 = true;
}

HttpParser::Event HttpParser::fail(int status, std::string message) {
  fault_ = {status, std::move(message)};
  return Event::fault;
}

HttpParser::Event HttpParser::next(std::string_view& input) {
  body_ = {};
  while (!input.empty() && !done()) {
    if (now_.stage == Stage::data || ends_at_close()) {
      BeastError error;
      input.remove_prefix(engine_->put(input, error));
      return error ? fail(400, "the body is malformed: " + error.message()) : Event::body;
    }
    std::string_view line;
    if (const Event event = find_line(input, line); line.data() == nullptr) return event;
    if (const Event event = check_line(input, line); event != Event::need_more) return event;
  }
  return Event::need_more;
}

/// A line ends with CRLF, and has no other control character than tab.
HttpParser::Event HttpParser::find_line(std::string_view input, std::string_view& line) {
  const bool in_head = now_.stage <= Stage::fields;
  const std::size_t room = (in_head ? max_head_ : kMaxChunkLine) - now_.given;
  const auto window = input.substr(0, room);
  const auto is_control = [](auto c) { return ((c >= 0) & (c < ' ') & (c != '\t')) | (c == 0x7F); };
  const std::size_t end = text::find_byte(window, now_.scanned, is_control);
  if (end + 1 < window.size() && window[end] == '\r' && window[end + 1] == '\n') {
    line = window.substr(now_.checked, end - now_.checked);
    now_.checked = now_.scanned = end + 2;
    return Event::need_more;
  }
  if (end < window.size() && window[end] == '\n') return fail(400, "a line ends with a bare LF; use CRLF");
  if (end < window.size() && (window[end] != '\r' || end + 1 < window.size()))
    return fail(400, "this is not valid HTTP/1.1, as it has a control character");
  now_.scanned = end;
  if (input.size() < room) return Event::need_more;
  return in_head ? fail(431, fmt::format("the headers are larger than {}; their sender must send fewer",
                                         format_size(max_head_)))
                 : fail(400, fmt::format("a chunk's size line or the trailers pass {}",
                                         format_size(kMaxChunkLine)));
}

/// Beast is given lines only once they are checked.
HttpParser::Event HttpParser::check_line(std::string_view& input, std::string_view line) {
  if (now_.stage == Stage::first_line) return read_first_line(input, line);
  if (now_.stage != Stage::fields) return read_chunk_line(input, line);
  if (line.empty()) return read_fields(take_checked(input));
  if (text::is_space(line.front())) return fail(400, "a header is folded over several lines; put it on one");
  if (++now_.fields > kMaxFields)
    return fail(431, fmt::format("there are more than {} headers; their sender must send fewer", kMaxFields));
  // Some peers put parameters in this header. Beast would refuse the message, where closing is enough.
  if ((!text::istarts_with(line, "Connection:") && !text::istarts_with(line, "Proxy-Connection:")) ||
      !text::contains(line, "="))
    return Event::need_more;
  const auto checked = take_checked(input);
  return read_fields(std::string(checked.begin(), line.begin()) + "Connection: close\r\n");
}

std::string_view HttpParser::take_checked(std::string_view& input) {
  const auto checked = input.substr(0, std::exchange(now_.checked, 0));
  input.remove_prefix(checked.size());
  now_.given += checked.size();
  now_.scanned = 0;
  return checked;
}

HttpParser::Event HttpParser::read_first_line(std::string_view& input, std::string_view line) {
  const auto checked = take_checked(input);
  // RFC 9112 allows an empty line before a request.
  if (line.empty() && now_.given == 2) return Event::need_more;
  now_.stage = Stage::fields;
  // Some servers leave out the space before an empty reason, which Beast insists on.
  const bool lacks_reason = side_ == Side::response && line.size() == std::string_view("HTTP/1.1 200").size();
  const std::string completed = lacks_reason ? std::string(line) + " \r\n" : "";
  BeastError error;
  if (engine_->put(lacks_reason ? completed : checked, error) > 0) return Event::need_more;
  return fail(400, side_ == Side::request
                       ? "this is not valid HTTP/1.1; begin with a line such as POST /mcp HTTP/1.1"
                       : "this is not valid HTTP/1.1, as it has no status line");
}

HttpParser::Event HttpParser::read_fields(std::string_view lines) {
  BeastError error;
  engine_->put(lines, error);
  if (error == http::error::need_more && !lines.ends_with("\r\n\r\n")) return Event::need_more;
  now_.given = 0;
  if (error == http::error::bad_content_length || error == http::error::bad_transfer_encoding)
    return fail(400, kAmbiguousLength);
  return error ? fail(400, "this is not valid HTTP/1.1; write each header as Name: value") : Event::head;
}

/// Beast gets a chunk's size alone. Nothing reads extensions, and trailers come after the head was judged.
HttpParser::Event HttpParser::read_chunk_line(std::string_view& input, std::string_view line) {
  take_checked(input);
  const auto malformed = [this](std::string_view how) {
    return fail(400, fmt::format("the chunked body is malformed, as {}", how));
  };
  if (now_.stage == Stage::trailers && !line.empty())
    return line.substr(token_prefix(line)).starts_with(':') && line.front() != ':'
               ? Event::need_more
               : malformed("a trailer is no header");
  now_.given = 0;
  if (now_.stage == Stage::chunk_end) {
    now_.stage = Stage::chunk_size;
    now_.has_had_chunk = true;
    return line.empty() ? Event::need_more : malformed("a chunk is longer than its size");
  }
  const auto size = now_.stage == Stage::trailers ? "0\r\n" : line.substr(0, line.find_first_of("; \t"));
  const auto extensions = text::trim(line.substr(std::min(size.size(), line.size())));
  if (size.empty() || (!extensions.empty() && !extensions.starts_with(';')))
    return malformed("a chunk has no size in hex");
  if (size.find_first_not_of('0') == std::string_view::npos) {
    now_.stage = Stage::trailers;
    return Event::need_more;
  }
  BeastError error;
  engine_->put(std::string(now_.has_had_chunk ? "\r\n" : "").append(size).append("\r\n"), error);
  if (error) return malformed("a chunk has no size in hex");
  return done() ? Event::body : Event::need_more;
}

}  // namespace callgate::net
