// What callgate costs on stdio, against the same server without it.   stdio_bench CALLGATE
// The server is this program again, so that its own cost hides nothing.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"
#include "callgate/os/spawn.h"
#include "support/scratch_folder.h"

namespace callgate {
namespace {

using Clock = std::chrono::steady_clock;
using Command = std::vector<std::string>;

int serve() {
  for (std::string line; std::getline(std::cin, line);) {
    const auto size =
        text::parse_unsigned(json::find_span(line, {"params", "arguments", "size"})).value_or(0);
    std::cout << R"({"jsonrpc":"2.0","result":{"content":[{"type":"text","text":")" << std::string(size, 'x')
              << R"("}]},"id":)" << json::find_span(line, {"id"}) << "}\n"
              << std::flush;
  }
  return 0;
}

class Session {
 public:
  explicit Session(const Command& command)
      : child_(os::spawn({.command = command, .sandbox = {.is_on = false}}, {})) {
    fcntl(child_.output.get(), F_SETFL, 0);
    ask("initialize", R"({"protocolVersion":"2025-11-25"})");
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    child_.input = {};
    waitpid(child_.pid, nullptr, 0);
  }

  void call(std::size_t size) {
    if (ask("tools/call", fmt::format(R"({{"name":"read","arguments":{{"size":{}}}}})", size)) < size) {
      throw std::runtime_error("the call was refused");
    }
  }

  [[nodiscard]] double peak_megabytes() const {
    const std::string status = os::read_file(fmt::format("/proc/{}/status", child_.pid), 1U << 16U);
    return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
  }

 private:
  /// The length of the answer.
  std::size_t ask(std::string_view method, std::string_view params) {
    const auto line = fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"{}","params":{}}})"
                                  "\n",
                                  method, params);
    if (write(child_.input.get(), line.data(), line.size()) < 0) os::fail("cannot write");
    for (std::size_t length = 0;;) {
      const auto count = read(child_.output.get(), block_.data(), block_.size());
      if (count <= 0) throw std::runtime_error("no answer");
      length += static_cast<std::size_t>(count);
      if (block_.at(static_cast<std::size_t>(count) - 1) == '\n') return length;
    }
  }

  os::Spawned child_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16U);
};

double milliseconds_since(Clock::time_point began) {
  return std::chrono::duration<double, std::milli>(Clock::now() - began).count();
}

/// Prints the medians of interleaved rounds.
template <typename Measure>
void compare(std::string_view what, const std::array<Command, 2>& commands, std::size_t rounds,
             const Measure& measure, std::array<std::string_view, 2> names = {"direct", "through callgate"}) {
  std::array<std::vector<double>, 2> times;
  for (std::size_t round = 0; round < 2 * rounds; ++round)
    times.at(round % 2).push_back(measure(commands.at(round % 2)));
  for (auto& each : times) std::sort(each.begin(), each.end());
  const double direct = times[0][rounds / 2];
  const double guarded = times[1][rounds / 2];
  fmt::print("{:<24} {} {:7.1f} ms   {} {:7.1f} ms   added {:7.1f} ms\n", what, names[0], direct, names[1],
             guarded, guarded - direct);
}

void measure_all(const std::string& callgate, const std::string& self, const std::string& folder) {
  std::ofstream(folder + "/policy.yaml") << "default: deny\ntools: {read: {rate_limit: 1000000/day}}\n";
  const auto guarded = [&](const char* sandbox) {
    return Command{callgate,
                   "-c",
                   folder + "/policy.yaml",
                   "--state-dir",
                   folder + "/state",
                   "--sandbox",
                   sandbox,
                   "--",
                   self,
                   "--serve"};
  };
  const std::array commands{Command{self, "--serve"}, guarded("on")};
  const auto time_start = [](const Command& command) {
    const auto began = Clock::now();
    const Session session(command);
    return milliseconds_since(began);
  };
  compare("start to first answer", commands, 41, time_start);
  compare("the sandbox's part", {guarded("off"), guarded("on")}, 41, time_start, {"off", "on"});
  for (const std::size_t megabytes : {5, 50}) {
    compare(fmt::format("a {} MB result", megabytes), commands, 7, [megabytes](const Command& command) {
      Session session(command);
      const auto began = Clock::now();
      session.call(megabytes * 1'000'000);
      return milliseconds_since(began);
    });
  }
  Session session(commands[1]);
  for (int call = 0; call < 10'000; ++call) session.call(1000);
  fmt::print("peak resident memory over 10,000 counted calls: {:.1f} MB\n", session.peak_megabytes());
}

}  // namespace
}  // namespace callgate

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() != 2) throw std::runtime_error("give the path of callgate");
  if (words[1] == "--serve") return callgate::serve();
  callgate::measure_all(words[1], words[0], callgate::testing::ScratchFolder().path);
} catch (const std::exception& error) {
  std::cerr << "stdio_bench: " << error.what() << '\n';
  return 1;
}
