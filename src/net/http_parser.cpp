#include "callgate/net/http_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "callgate/base/budget.h"
#include "callgate/base/prefetch.h"
#include "callgate/base/scan.h"
#include "callgate/base/text.h"

namespace callgate::net {
namespace {

std::string_view without_padding(std::string_view value) {
  while (!value.empty() && (value.front() == ' ' || value.front() == '\t')) value.remove_prefix(1);
  while (!value.empty() && (value.back() == ' ' || value.back() == '\t')) value.remove_suffix(1);
  return value;
}

}  // namespace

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

void HttpParser::reset() {
  now_ = {};
  discard(head_.method);
  discard(head_.target);
  head_.headers.clear();
  head_.length.reset();
  head_.http11 = true;
}

void HttpParser::expect_data() const {
  constexpr std::size_t kUsualHeaders = 192;
  prefetch(head_.headers.memory(), kUsualHeaders);
}

HttpParser::Event HttpParser::fail(int status, std::string message) {
  fault_ = {status, std::move(message)};
  return Event::fault;
}

HttpParser::Event HttpParser::next(std::string_view& input) {
  body_ = {};
  while (!input.empty() && !done()) {
    if (now_.stage == Stage::sized_body || now_.stage == Stage::until_close || now_.stage == Stage::chunk)
      return take_body(input);
    std::string_view line;
    if (const Event event = take_line(input, line); line.data() == nullptr) return event;
    if (const Event event = read_line(line); event != Event::need_more) return event;
  }
  return Event::need_more;
}

/// A line ends with CRLF, and has no other control character than tab.
HttpParser::Event HttpParser::take_line(std::string_view& input, std::string_view& line) {
  const bool in_head = now_.stage <= Stage::fields;
  const std::size_t room = (in_head ? max_head_ : kMaxChunkLine) - now_.taken;
  const auto window = input.substr(0, room);
  const auto is_control = [](auto c) { return ((c >= 0) & (c < ' ') & (c != '\t')) | (c == 0x7F); };
  const std::size_t end = text::find_byte(window, now_.scanned, is_control);
  if (end + 1 < window.size() && window[end] == '\r' && window[end + 1] == '\n') {
    line = window.substr(0, end);
    input.remove_prefix(end + 2);
    now_.taken += end + 2;
    now_.scanned = 0;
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

HttpParser::Event HttpParser::read_line(std::string_view line) {
  switch (now_.stage) {
    case Stage::first_line:
      // RFC 9112 allows an empty line before a request.
      if (line.empty() && now_.taken == 2) return Event::need_more;
      now_.stage = Stage::fields;
      return side_ == Side::request ? read_request_line(line) : read_status_line(line);
    case Stage::fields: return line.empty() ? end_head() : read_field(line);
    case Stage::chunk_size: return read_chunk_size(line);
    case Stage::chunk_end:
      now_.stage = Stage::chunk_size;
      now_.taken = 0;
      return line.empty() ? Event::need_more
                          : fail(400, "the chunked body is malformed, as a chunk is longer than its size");
    default:
      if (!line.empty()) return read_field(line);
      now_.stage = Stage::done;
      return Event::body;
  }
}

bool HttpParser::read_version(std::string_view word) {
  head_.http11 = word == "HTTP/1.1";
  return head_.http11 || word == "HTTP/1.0";
}

HttpParser::Event HttpParser::read_request_line(std::string_view line) {
  const std::size_t method = token_prefix(line);
  const auto rest = line.substr(std::min(method + 1, line.size()));
  const std::size_t target = text::find_byte(rest, 0, [](auto c) { return (c == ' ') | (c == '\t'); });
  if (method == 0 || target == 0 || target == rest.size() || line[method] != ' ' || rest[target] != ' ' ||
      !read_version(rest.substr(target + 1)))
    return fail(400, "this is not valid HTTP/1.1; begin with a line such as POST /mcp HTTP/1.1");
  head_.method.append(line.substr(0, method));
  head_.target.append(rest.substr(0, target));
  return Event::need_more;
}

HttpParser::Event HttpParser::read_status_line(std::string_view line) {
  constexpr std::size_t kVersion = sizeof("HTTP/1.1") - 1;
  constexpr std::size_t kEnd = kVersion + 4;
  const bool has_form =
      line.size() >= kEnd && line[kVersion] == ' ' && (line.size() == kEnd || line[kEnd] == ' ');
  const auto status = has_form ? text::parse_unsigned(line.substr(kVersion + 1, 3)) : std::nullopt;
  if (!status || !read_version(line.substr(0, kVersion)))
    return fail(400, "this is not valid HTTP/1.1, as it has no status line");
  head_.status = static_cast<int>(*status);
  return Event::need_more;
}

HttpParser::Event HttpParser::read_field(std::string_view line) {
  const auto name = line.substr(0, token_prefix(line));
  if (name.empty() || name.size() == line.size() || line[name.size()] != ':') {
    return fail(400, text::is_space(line.front())
                         ? "a header is folded over several lines; put it on one"
                         : "this is not valid HTTP/1.1; write each header as Name: value");
  }
  // Trailers come after the head was judged.
  if (now_.stage == Stage::trailers) return Event::need_more;
  if (++now_.fields > kMaxFields)
    return fail(431, fmt::format("there are more than {} headers; their sender must send fewer", kMaxFields));
  const auto value = without_padding(line.substr(name.size() + 1));
  if (text::iequals(name, "Content-Length")) return note_framing(true, value);
  if (text::iequals(name, "Transfer-Encoding")) return note_framing(false, value);
  if (text::iequals(name, "Connection")) {
    note_connection(value);
  } else if (!text::iequals(name, "Date") && !text::iequals(name, "Server")) {
    head_.headers.add(name, value);
  }
  return Event::need_more;
}

HttpParser::Event HttpParser::note_framing(bool is_length, std::string_view value) {
  if (is_length) head_.length = text::parse_unsigned(value);
  now_.is_chunked = !is_length && head_.http11 && text::iequals(value, "chunked");
  if (!std::exchange(now_.is_framed, true) && (head_.length || now_.is_chunked)) return Event::need_more;
  return fail(400,
              "the body's length is ambiguous; send one Content-Length, or Transfer-Encoding: chunked alone");
}

void HttpParser::note_connection(std::string_view value) {
  while (!value.empty()) {
    const auto option = value.substr(0, value.find(','));
    value.remove_prefix(std::min(option.size() + 1, value.size()));
    now_.wants_close |= text::iequals(without_padding(option), "close");
    now_.wants_keep_alive |= text::iequals(without_padding(option), "keep-alive");
  }
}

HttpParser::Event HttpParser::end_head() {
  const bool is_response = side_ == Side::response;
  const bool never_has_body =
      is_response && (head_.status / 100 == 1 || head_.status == 204 || head_.status == 304);
  now_.left = head_.length.value_or(0);
  now_.taken = 0;
  if (never_has_body) {
    now_.stage = Stage::done;
  } else if (now_.is_chunked) {
    now_.stage = Stage::chunk_size;
  } else if (is_response && !head_.length) {
    now_.stage = Stage::until_close;
  } else {
    now_.stage = now_.left > 0 ? Stage::sized_body : Stage::done;
  }
  head_.has_body = !done();
  head_.keep_alive = !now_.wants_close && (head_.http11 || now_.wants_keep_alive) && !ends_at_close();
  return Event::head;
}

HttpParser::Event HttpParser::read_chunk_size(std::string_view line) {
  const auto [end, error] = std::from_chars(line.begin(), line.end(), now_.left, 16);
  const auto extensions = without_padding({end, line.end()});
  if (error != std::errc() || !(extensions.empty() || extensions.starts_with(';')))
    return fail(400, "the chunked body is malformed, as a chunk has no size in hex");
  now_.stage = now_.left > 0 ? Stage::chunk : Stage::trailers;
  now_.taken = 0;
  return Event::need_more;
}

HttpParser::Event HttpParser::take_body(std::string_view& input) {
  body_ = ends_at_close() ? input : input.substr(0, now_.left);
  input.remove_prefix(body_.size());
  if (ends_at_close()) return Event::body;
  now_.left -= body_.size();
  if (now_.left == 0) now_.stage = now_.stage == Stage::chunk ? Stage::chunk_end : Stage::done;
  return Event::body;
}

}  // namespace callgate::net
