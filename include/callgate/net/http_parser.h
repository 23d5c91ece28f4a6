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
  /// Without those that frame the message, and without Date and Server, which nothing reads.
  Headers headers;
  std::optional<std::uint64_t> length;
  bool has_body = false;
  bool http11 = true;
  bool keep_alive = false;

  [[nodiscard, gnu::always_inline]] bool is(std::string_view wanted) const { return method == wanted; }
  [[nodiscard]] bool only_reads() const { return is("GET") || is("HEAD"); }
  /// Of the target, without a final slash.
  [[nodiscard]] std::string_view path() const;
  [[nodiscard]] std::string_view query() const;
};

/// What is wrong with an HTTP message, and the status that says so.
struct HttpFault {
  int status = 400;
  std::string message;
};

/// Reads HTTP/1.1 a line at a time, and refuses every framing that two readers could disagree on.
///
/// Beast's parser took a twentieth of a call and accepted more, so it now serves as this one's oracle in the
/// tests.
class HttpParser {
 public:
  enum class Side : std::uint8_t { request, response };
  enum class Event : std::uint8_t { need_more, head, body, fault };

  static constexpr std::size_t kMaxFields = 100;
  static constexpr std::size_t kMaxHead = 64 * kKiB;
  /// A chunk's size line, or all the trailers.
  static constexpr std::size_t kMaxChunkLine = 8 * kKiB;

  explicit HttpParser(Side side, std::size_t max_head = kMaxHead) : max_head_(max_head), side_(side) {}

  /// Consumes from the front of `input`. What is left must be offered again, with more after it.
  /// Check done() after `head` and `body`; the last `body` may be empty.
  Event next(std::string_view& input);
  /// Whether the end of the connection is the proper end of this message.
  [[nodiscard]] bool ends_at_close() const { return now_.stage == Stage::until_close; }
  /// Prefetches what next() will use.
  void expect_data() const;
  /// Prepares for the next message.
  void reset();

  [[nodiscard]] bool done() const { return now_.stage == Stage::done; }
  HttpHead& head() { return head_; }
  /// A view into the input.
  [[nodiscard]] std::string_view body() const { return body_; }
  [[nodiscard]] const HttpFault& fault() const { return fault_; }

 private:
  enum class Stage : std::uint8_t {
    first_line,
    fields,
    sized_body,
    until_close,
    chunk_size,
    chunk,
    chunk_end,
    trailers,
    done
  };

  /// All that starts again with each message.
  struct Progress {
    Stage stage = Stage::first_line;
    bool is_framed = false;
    bool is_chunked = false;
    bool wants_close = false;
    bool wants_keep_alive = false;
    std::uint32_t fields = 0;
    /// Of the head, a chunk's size line or the trailers, in whole lines.
    std::size_t taken = 0;
    /// Of the line that is not yet whole.
    std::size_t scanned = 0;
    /// Of the body or the chunk.
    std::uint64_t left = 0;
  };

  /// Each returns need_more unless there is something to tell.
  Event take_line(std::string_view& input, std::string_view& line);
  Event read_line(std::string_view line);
  Event read_request_line(std::string_view line);
  Event read_status_line(std::string_view line);
  Event read_field(std::string_view line);
  Event note_framing(bool is_length, std::string_view value);
  void note_connection(std::string_view value);
  Event end_head();
  Event read_chunk_size(std::string_view line);
  Event take_body(std::string_view& input);
  bool read_version(std::string_view word);
  [[gnu::cold]] Event fail(int status, std::string message);

  std::size_t max_head_;
  Side side_;
  Progress now_;
  HttpHead head_;
  std::string_view body_;
  HttpFault fault_;
};

}  // namespace callgate::net
