#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/base/buffer.h"

/// Server-sent events, as the HTML standard defines them.
namespace callgate::mcp {

/// An event's fields other than its data.
struct EventFields {
  std::string name;
  std::optional<std::string> id;
  std::string retry;
  /// False for a block with no `data` line, which sets `id` or `retry` and dispatches nothing.
  bool has_data = true;
};

/// Splits a stream into events without holding their data. Bytes may be cut anywhere.
class SseParser {
 public:
  /// The longest line that is not data.
  static constexpr std::size_t kMaxField = 8192;

  class Listener {
   public:
    /// A leading part of an event's data. Lines are joined by LF.
    virtual void on_event_data(std::string_view piece) = 0;
    /// The rest of the data, and the end of the event.
    virtual void on_event(std::string_view rest, const EventFields& fields) = 0;
    virtual void on_comment(std::string_view comment) = 0;

   protected:
    ~Listener() = default;
  };

  /// False if an `event`, `id` or `retry` is longer than kMaxField. The parser is then of no further use.
  bool feed(std::string_view bytes, Listener& listener);

 private:
  enum class State : std::uint8_t { field, before_data, data };

  void take(std::string_view part, Listener& listener);
  void add_data(std::string_view piece, Listener& listener);
  void begin_data_line(Listener& listener);
  bool end_line(Listener& listener);

  State state_ = State::field;
  std::string line_;
  EventFields fields_{.has_data = false};
  /// The latest data of this feed(), kept back so that a whole event is delivered in one call.
  std::string_view unsent_;
  bool after_cr_ = false;
  bool first_line_ = true;
};

/// Writes events, with LF line ends.
class SseWriter {
 public:
  /// Appends a leading part of an event's data.
  void data(Buffer& out, std::string_view piece);
  /// Appends the rest of an event.
  void event(Buffer& out, std::string_view rest, const EventFields& fields);
  /// Ends an unfinished event under a name that clients ignore.
  void abandon(Buffer& out);
  /// Skipped in the middle of an event's data.
  void comment(Buffer& out, std::string_view comment) const;

 private:
  bool in_data_ = false;
};

}  // namespace callgate::mcp
