#include "callgate/os/log.h"

#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "callgate/base/unicode.h"
#include "callgate/os/supervisor.h"

namespace callgate::log {
namespace {

/// With its prefix a line stays under PIPE_BUF, so it is written whole or not at all.
constexpr std::size_t kMaxLine = 3800;

/// Writes at once, but drops and counts lines while nobody reads them: a full pipe must not stop the calls.
class StderrSink final : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    constexpr int kTimeoutMs = 100;
    pollfd target{STDERR_FILENO, POLLOUT, 0};
    if (poll(&target, 1, dropped_ == 0 ? kTimeoutMs : 0) <= 0) {
      ++dropped_;
      return;
    }
    spdlog::memory_buf_t line;
    if (dropped_ > 0) {
      fmt::format_to(std::back_inserter(line), "({} log lines were dropped: nothing was reading them)\n",
                     dropped_);
    }
    formatter_->format(message, line);
    dropped_ = ::write(STDERR_FILENO, line.data(), line.size()) < 0 ? dropped_ + 1 : 0;
  }
  void flush_() override {}

 private:
  std::size_t dropped_ = 0;
};

bool is_for_journal() {
  static const bool is = os::logs_to_journal();
  return is;
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("callgate", std::make_shared<StderrSink>());
    made.set_pattern(is_for_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    made.set_level(spdlog::level::debug);
    return made;
  }();
  return instance;
}

std::atomic<Level> least_level{Level::info};

void emit(Level level, std::string_view line) {
  constexpr std::array kPriorities{"<7>", "<6>", "<4>", "<3>"};
  std::string shown = text::excerpt(text::printable(line.substr(0, kMaxLine + 1)), kMaxLine);
  if (is_for_journal()) shown.insert(0, kPriorities.at(static_cast<std::size_t>(level)));
  logger().log(static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level)),
               spdlog::string_view_t(shown));
}

}  // namespace

void set_level(Level level) {
  least_level = level;
}

bool enabled(Level level) {
  return level >= least_level.load(std::memory_order_relaxed);
}

void write(Level level, std::string_view line) {
  if (enabled(level)) emit(level, line);
}

void announce(std::string_view line) {
  emit(Level::info, line);
}

}  // namespace callgate::log
