#include "callgate/mcp/sse.h"

#include <algorithm>
#include <utility>

#include "callgate/base/unicode.h"

namespace callgate::mcp {
namespace {

constexpr auto kNone = std::string_view::npos;
using text::kByteOrderMark;

/// Finds line ends with memchr, scanning each byte once for LF and once for CR.
class LineEnds {
 public:
  explicit LineEnds(std::string_view text) : text_(text), lf_(text.find('\n')), cr_(text.find('\r')) {}

  std::size_t next(std::size_t from) {
    if (lf_ < from) lf_ = text_.find('\n', from);
    if (cr_ < from) cr_ = text_.find('\r', from);
    return std::min(lf_, cr_);
  }

 private:
  std::string_view text_;
  std::size_t lf_;
  std::size_t cr_;
};

void write_fields(Buffer& out, const EventFields& fields) {
  if (!fields.name.empty()) append(out, "event: ", fields.name, "\n");
  if (fields.id) append(out, "id: ", *fields.id, "\n");
  if (!fields.retry.empty()) append(out, "retry: ", fields.retry, "\n");
}

}  // namespace

bool SseParser::feed(std::string_view bytes, Listener& listener) {
  LineEnds ends(bytes);
  for (std::size_t at = 0; at < bytes.size();) {
    if (std::exchange(after_cr_, false) && bytes[at] == '\n') {
      ++at;
      continue;
    }
    const std::size_t end = ends.next(at);
    take(bytes.substr(at, end - at), listener);
    if (end == kNone) break;
    if (!end_line(listener)) return false;
    after_cr_ = bytes[end] == '\r';
    at = end + 1;
  }
  add_data({}, listener);
  return true;
}

void SseParser::take(std::string_view part, Listener& listener) {
  if (state_ == State::field) {
    const auto colon = part.find(':');
    const auto name_size = colon == kNone ? part.size() : colon + 1;
    line_ += part.substr(0, std::min(name_size, kMaxField + 1 - line_.size()));
    part.remove_prefix(name_size);
    if (first_line_ && line_.starts_with(kByteOrderMark)) {
      line_.erase(0, kByteOrderMark.size());
      first_line_ = false;
    }
    if (line_ != "data:") {
      line_ += part.substr(0, kMaxField + 1 - line_.size());
      return;
    }
    begin_data_line(listener);
    state_ = State::before_data;
  }
  if (part.empty()) return;
  if (state_ == State::before_data && part.front() == ' ') part.remove_prefix(1);
  state_ = State::data;
  add_data(part, listener);
}

void SseParser::begin_data_line(Listener& listener) {
  if (std::exchange(fields_.has_data, true)) add_data("\n", listener);
}

void SseParser::add_data(std::string_view piece, Listener& listener) {
  if (const auto earlier = std::exchange(unsent_, piece); !earlier.empty()) listener.on_event_data(earlier);
}

bool SseParser::end_line(Listener& listener) {
  const std::string_view line = line_;
  const auto name = line.substr(0, line.find(':'));
  auto value = line.substr(std::min(name.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (line.empty()) {
    const EventFields fields = std::exchange(fields_, {.has_data = false});
    if (fields.has_data || fields.id || !fields.retry.empty())
      listener.on_event(std::exchange(unsent_, {}), fields);
  } else if (name.empty()) {
    listener.on_comment(value);
  } else if (line == "data") {
    begin_data_line(listener);
  } else if (name == "event" || name == "id" || name == "retry") {
    if (line.size() > kMaxField) return false;
    if (name == "event") fields_.name = value;
    if (name == "id" && value.find('\0') == kNone) fields_.id = value;
    if (name == "retry") fields_.retry = value;
  }
  line_.clear();
  state_ = State::field;
  first_line_ = false;
  return true;
}

void SseWriter::data(Buffer& out, std::string_view piece) {
  if (!std::exchange(in_data_, true)) append(out, "data: ");
  LineEnds ends(piece);
  std::size_t at = 0;
  for (auto end = ends.next(at); end != kNone; end = ends.next(at)) {
    append(out, piece.substr(at, end - at), "\ndata: ");
    at = end + 1;
  }
  append(out, piece.substr(at));
}

void SseWriter::event(Buffer& out, std::string_view rest, const EventFields& fields) {
  const bool begun = in_data_;
  if (!begun) write_fields(out, fields);
  if (fields.has_data) {
    data(out, rest);
    append(out, "\n");
  }
  if (begun) write_fields(out, fields);
  append(out, "\n");
  in_data_ = false;
}

void SseWriter::abandon(Buffer& out) {
  if (in_data_) event(out, {}, {.name = "incomplete"});
}

void SseWriter::comment(Buffer& out, std::string_view comment) const {
  if (!in_data_) append(out, ": ", comment, "\n\n");
}

}  // namespace callgate::mcp
