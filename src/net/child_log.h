#pragma once

#include <string>

#include "callgate/net/stream.h"

namespace callgate::net {

/// Drains a child's standard error into the log, a line at a time, marked as the child's.
class ChildLog final : Stream::Handler {
 public:
  /// A longer line is logged in parts.
  static constexpr std::size_t kLongestLine = 3000;
  /// More are counted and dropped, so that a flood cannot take the loop's time.
  static constexpr std::size_t kLinesASecond = 20'000;

  ChildLog(Loop& loop, os::Descriptor errors, std::string label);
  ~ChildLog() { finish(); }

  [[nodiscard]] bool ended() const { return !stream_; }

 private:
  void on_data(std::string_view bytes) override;
  void on_closed(std::string_view /*error*/) override { finish(); }
  void finish();
  void write_line();
  void report_dropped();

  Loop& loop_;
  StreamPtr stream_;
  std::string label_;
  std::string line_;
  Clock::time_point second_began_;
  std::size_t lines_ = 0;
  /// A prompt or a last word may have no line end.
  Timer unfinished_{loop_, [this] { write_line(); }};
};

}  // namespace callgate::net
