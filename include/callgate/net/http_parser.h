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

  /// Of the target, without a final slash.
  [[nodiscard]] std::string_view path() const;
  [[nodiscard]] std::string_view query() const;
};

/// What is wrong with an HTTP message, and the status that says so.
struct HttpFault {
  int status = 400;
  std::string message;
};

/// Beast's parser, fed by hand, and stricter: it refuses every framing that two readers could disagree on.
class HttpParser {
 public:
  enum class Side : std::uint8_t { request, response };
  enum class Event : std::uint8_t { need_more, head, body, fault };

  static constexpr std::size_t kMaxFields = 100;
  static constexpr std::size_t kMaxHead = 64 * kKiB;
  /// A chunk's size line, or all the trailers.
  static constexpr std::size_t kMaxChunkLine = 8 * kKiB;

  explicit HttpParser(Side side, std::size_t max_head = kMaxHead);
  HttpParser(const HttpParser&) = delete;
  HttpParser& operator=(const HttpParser&) = delete;
  ~HttpParser();

  /// Consumes from the front of `input`. What is left must be offered again, with more after it.
  /// Check done() after `head` and `body`; the last `body` may be empty.
  Event next(std::string_view& input);
  /// Whether the end of the connection is the proper end of this message.
  [[nodiscard]] bool ends_at_close() const;
  /// Prefetches what next() will use.
  void expect_data() const;
  /// Prepares for the next message.
  void reset();

  [[nodiscard]] bool done() const;
  HttpHead& head() { return head_; }
  /// A view into the input.
  [[nodiscard]] std::string_view body() const { return body_; }
  [[nodiscard]] const HttpFault& fault() const { return fault_; }

 private:
  class Engine;
  template <bool IsRequest>
  class BeastEngine;

  Event read_head(std::string_view& input);
  Event read_body(std::string_view& input);
  void note_framing(bool is_length, std::string_view value);
  Event fail(int status, std::string message);

  std::unique_ptr<Engine> engine_;
  std::size_t max_head_;
  std::size_t scanned_ = 0;
  std::size_t fields_ = 0;
  bool framed_ = false;
  bool ambiguous_ = false;
  bool in_body_ = false;
  HttpHead head_;
  std::string_view body_;
  HttpFault fault_;
};

}  // namespace callgate::net
