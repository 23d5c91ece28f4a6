#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/base/headers.h"
#include "callgate/base/units.h"

namespace callgate::net {

struct HttpHead {
  std::string method;  ///< of a request
  std::string target;
  int status = 0;  ///< of a response
  /// It leaves out those that frame the message, and Date and Server, which nothing reads.
  Headers headers;
  std::optional<std::uint64_t> length;
  bool has_body = false;
  bool http11 = true;
  bool keep_alive = false;

  [[nodiscard, gnu::always_inline]] bool is(std::string_view wanted) const { return method == wanted; }
  [[nodiscard]] bool only_reads() const { return is("GET") || is("HEAD"); }
  /// The target's path, without a final slash.
  [[nodiscard]] std::string_view path() const;
  [[nodiscard]] std::string_view query() const;
};

/// What is wrong with an HTTP message, and the status that says so.
struct HttpFault {
  int status = 400;
  std::string message;
};

/// Reads HTTP/1.1 with Beast, under checks that refuse every framing that two readers could disagree on.
class HttpParser {
 public:
  enum class Side : std::uint8_t { request, response };
  enum class Event : std::uint8_t { need_more, head, body, fault };

  static constexpr std::size_t kMaxFields = 100;
  static constexpr std::size_t kMaxHead = 64 * kKiB;
  /// A chunk's size line, or all the trailers.
  static constexpr std::size_t kMaxChunkLine = 8 * kKiB;

  explicit HttpParser(Side side, std::size_t max_head = kMaxHead);
  ~HttpParser();

  /// Consumes from the front of `input`. What is left must be offered again, with more after it.
  /// Check done() after `head` and `body`; the last `body` may be empty.
  Event next(std::string_view& input);
  /// Whether the end of the connection is the proper end of this message.
  [[nodiscard]] bool ends_at_close() const { return now_.stage == Stage::until_close; }
  /// Prepares for the next message.
  void reset();

  [[nodiscard]] bool done() const { return now_.stage == Stage::done; }
  HttpHead& head() { return head_; }
  /// A view into the input.
  [[nodiscard]] std::string_view body() const { return body_; }
  [[nodiscard]] const HttpFault& fault() const { return fault_; }

 private:
  template <bool IsRequest>
  class Beast;
  struct Engine;

  /// `data` is a body of known length, or one chunk.
  enum class Stage : std::uint8_t {
    first_line,
    fields,
    data,
    until_close,
    chunk_size,
    chunk_end,
    trailers,
    done
  };

  /// All that starts again with each message.
  struct Progress {
    Stage stage = Stage::first_line;
    bool has_had_chunk = false;
    std::size_t fields = 0;
    /// Bytes of the head, or of the trailers, that have been taken from the input.
    std::size_t given = 0;
    /// Bytes of the input that are whole, checked lines.
    std::size_t checked = 0;
    /// Bytes of the input that were searched for a line's end.
    std::size_t scanned = 0;
  };

  /// Each returns need_more unless there is something to tell.
  Event find_line(std::string_view input, std::string_view& line);
  Event check_line(std::string_view& input, std::string_view line);
  Event read_first_line(std::string_view& input, std::string_view line);
  Event read_fields(std::string_view lines);
  Event read_chunk_line(std::string_view& input, std::string_view line);
  std::string_view take_checked(std::string_view& input);
  [[gnu::cold]] Event fail(int status, std::string message);

  std::size_t max_head_;
  Side side_;
  Progress now_;
  HttpHead head_;
  std::string_view body_;
  HttpFault fault_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace callgate::net
