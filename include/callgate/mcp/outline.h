#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/json/skipper.h"
#include "callgate/mcp/id.h"
#include "callgate/mcp/lists.h"

namespace callgate::mcp {

/// What can be learnt about a message from its first two levels as it passes, in pieces, in bounded memory.
/// It validates nothing, so it is never used to admit a client's message.
class Outline {
 public:
  /// The most of any one value that is kept.
  static constexpr std::size_t kMaxValue = std::size_t{1024} * 1024;

  static Outline of(std::string_view message);
  void feed(std::string_view piece);

  bool is_batch = false;
  bool has_result = false;
  bool has_error = false;
  bool has_content = false;  ///< `result.content`
  Lists lists;               ///< those that `result` has a key of, in any letter case
  bool has_cache_scope = false;

  [[nodiscard]] bool is_response() const { return has_result || has_error; }
  /// Whether every bracket that was opened has been closed.
  [[nodiscard]] bool complete() const { return opened_ && depth_ == 0 && !in_string_; }
  [[nodiscard]] Id id() const { return Id::from_text(id_); }
  [[nodiscard]] bool has_id(const Id& wanted) const { return id_ == wanted.text() || id() == wanted; }
  /// The id if this is a request with exactly one; else absent.
  [[nodiscard]] Id request_id() const;
  [[nodiscard]] std::string method() const;
  [[nodiscard]] std::optional<int> error_code() const;
  [[nodiscard]] bool asks_for_input() const;
  [[nodiscard]] bool is_tool_error() const { return is_error_ == "true"; }
  /// The id of the task that this result is the start of, or empty.
  [[nodiscard]] std::string new_task() const;
  /// The request that this message cancels; absent unless it is a cancellation.
  [[nodiscard]] Id cancelled_id() const;
  /// The JSON text of `result.requestState`, or empty.
  [[nodiscard]] const std::string& request_state() const { return request_state_; }

 private:
  enum class Section : std::uint8_t { other, params, result, error };
  using Field = std::string Outline::*;

  const char* take_string(const char* begin, const char* end);
  void take_structure(char c);
  void keep(std::string_view bytes);
  void begin_value();
  void note_envelope_key(std::string_view key);
  void note_inner_key(std::string_view key);

  std::string id_;
  std::string method_;
  std::string code_;
  std::string result_type_;
  std::string request_state_;
  std::string cancelled_;
  std::string is_error_;
  std::string task_;

  /// The latest string, which is a key if a colon follows. There is room for those of interest, fully
  /// escaped.
  std::array<char, 112> key_{};
  std::size_t key_size_ = 0;
  /// What lies deeper than the levels that are read.
  json::Skipper unread_;
  Field filling_ = nullptr;
  std::size_t depth_ = 0;
  std::size_t ids_ = 0;
  Section section_ = Section::other;
  /// Within `result.task`, the one part of which the third level is read.
  bool in_task_ = false;
  bool has_task_ = false;
  bool opened_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace callgate::mcp
