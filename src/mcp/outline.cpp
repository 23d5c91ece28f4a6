#include "callgate/mcp/outline.h"

#include <algorithm>
#include <charconv>

#include "callgate/base/scan.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"

namespace callgate::mcp {

Outline Outline::of(std::string_view message) {
  Outline outline;
  outline.feed(message);
  return outline;
}

[[gnu::flatten]] void Outline::feed(std::string_view piece) {
  for (const char* at = piece.begin(); at != piece.end();) {
    if (!unread_.is_done()) {
      at += unread_.feed({at, piece.end()});
    } else if (in_string_ || *at == '"') {
      at = take_string(at, piece.end());
    } else {
      take_structure(*at++);
    }
  }
}

const char* Outline::take_string(const char* begin, const char* end) {
  if (!in_string_) key_size_ = 0;
  const char* at = begin + (escaped_ || !in_string_ ? 1 : 0);
  escaped_ = false;
  for (;;) {
    at += text::find_byte({at, end}, 0, [](auto c) { return (c == '"') | (c == '\\'); });
    if (at == end || *at == '"') break;
    // A backslash at the end of a piece escapes the first byte of the next.
    escaped_ = at + 1 == end;
    at += escaped_ ? 1 : 2;
  }
  in_string_ = at == end;
  if (!in_string_) ++at;
  if (filling_ != nullptr) {
    keep({begin, at});
  } else {
    key_size_ += std::string_view(begin, at).copy(key_.data() + key_size_, key_.size() - key_size_);
  }
  return at;
}

void Outline::keep(std::string_view bytes) {
  std::string& field = this->*filling_;
  field += bytes.substr(0, kMaxValue - field.size());
}

void Outline::take_structure(char c) {
  switch (c) {
    case '{':
    case '[':
      if (!opened_) is_batch = c == '[';
      opened_ = true;
      if (depth_ == (in_task_ ? 3 : 2)) {
        unread_ = json::Skipper::in_container();
      } else {
        ++depth_;
      }
      filling_ = nullptr;
      break;
    case '}':
    case ']':
      if (depth_ > 0) --depth_;
      filling_ = nullptr;
      break;
    case ',': filling_ = nullptr; break;
    case ':':
      if (!is_batch) begin_value();
      break;
    default:
      if (filling_ != nullptr && !text::is_space(c)) keep({&c, 1});
  }
}

void Outline::begin_value() {
  if (key_size_ < 2) return;
  std::string_view key(key_.data() + 1, key_size_ - 2);
  std::string decoded;
  if (std::find(key.begin(), key.end(), '\\') != key.end())
    key = decoded = json::unquote({key_.data(), key_size_});
  if (depth_ <= 2) in_task_ = false;
  if (depth_ == 3 && key == "taskId") filling_ = &Outline::task_;
  if (depth_ == 1) note_envelope_key(key);
  if (depth_ == 2) note_inner_key(key);
  if (filling_ != nullptr) (this->*filling_).clear();
}

void Outline::note_envelope_key(std::string_view key) {
  section_ = Section::other;
  if (key == "jsonrpc") return;
  if (key == "id") {
    ++ids_;
    filling_ = &Outline::id_;
  } else if (key == "method") {
    filling_ = &Outline::method_;
  } else if (key == "params") {
    section_ = Section::params;
  } else if (key == "error") {
    has_error = true;
    section_ = Section::error;
  } else if (key == "result" || text::equal_ignoring_case(key, "result")) {
    has_result = true;
    section_ = Section::result;
  }
}

void Outline::note_inner_key(std::string_view key) {
  if (section_ == Section::error && key == "code") filling_ = &Outline::code_;
  if (section_ == Section::params && key == "requestId") filling_ = &Outline::cancelled_;
  if (section_ != Section::result) return;
  if (key == "content") {
    has_content = true;
  } else if (key == "isError") {
    filling_ = &Outline::is_error_;
  } else if (key == "cacheScope") {
    has_cache_scope = true;
  } else if (key == "resultType") {
    filling_ = &Outline::result_type_;
  } else if (key == "requestState") {
    filling_ = &Outline::request_state_;
  } else if (key == "task") {
    in_task_ = has_task_ = true;
  } else if (key == "taskId") {
    filling_ = &Outline::task_;
  } else {
    lists |= list_under(key);
  }
}

Id Outline::request_id() const {
  return ids_ == 1 && !method_.empty() && !is_response() ? id() : Id();
}

std::string Outline::method() const {
  return json::unquote(method_);
}

std::optional<int> Outline::error_code() const {
  const std::string_view digits = code_;
  int code = 0;
  const auto read = std::from_chars(digits.begin(), digits.end(), code);
  if (has_result || read.ec != std::errc{} || read.ptr != digits.end()) return std::nullopt;
  return code;
}

Id Outline::cancelled_id() const {
  return !cancelled_.empty() && method() == "notifications/cancelled" ? Id::from_text(cancelled_) : Id();
}

std::string Outline::new_task() const {
  return !task_.empty() && (has_task_ || json::unquote(result_type_) == "task") ? json::unquote(task_) : "";
}

bool Outline::asks_for_input() const {
  return json::unquote(result_type_) == "input_required";
}

}  // namespace callgate::mcp
