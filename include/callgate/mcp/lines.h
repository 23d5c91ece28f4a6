#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "callgate/base/budget.h"
#include "callgate/mcp/outline.h"

namespace callgate::mcp {

/// One message, put together from pieces. One that outgrows its limit is not kept, but only outlined.
class MessageBuffer {
 public:
  MessageBuffer(std::size_t limit, Account account) : limit_(limit), lease_(account) {}

  void add(std::string_view piece);
  /// Returns what has come, and starts over.
  MessageBuffer take();

  [[nodiscard]] bool empty() const { return text_.empty() && !dropped_; }
  /// Null unless the text was dropped.
  [[nodiscard]] const Outline* dropped() const { return dropped_.get(); }
  /// Says why the text was dropped, and what to do. `flag` is the setting of the limit.
  [[nodiscard]] std::string why_dropped(std::string_view flag) const;

  std::string& text() { return text_; }
  Lease& lease() { return lease_; }

 private:
  std::size_t limit_;
  std::size_t size_ = 0;
  std::string text_;
  Lease lease_;
  std::unique_ptr<Outline> dropped_;
  const char* shortage_ = Budget::kSpent.message;
};

/// Takes up to the end of a line from `input`. True if that completed the line.
bool take_line(std::string_view& input, MessageBuffer& line);

/// Turns the line ends between tokens to spaces. JSON has none anywhere else.
void put_on_one_line(std::string& json);

}  // namespace callgate::mcp
