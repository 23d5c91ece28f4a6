// How long the audit log's readers take, and in how much memory.   audit_bench CALLGATE
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "callgate/audit/log.h"
#include "callgate/os/log.h"
#include "callgate/os/spawn.h"
#include "support/scratch_folder.h"

namespace callgate {
namespace {

void write_records(const std::string& folder, int count) {
  audit::Log log({.folder = folder + "/audit"}, {});
  for (int number = 0; number < count; ++number) {
    auto record =
        audit::record("decision").text("id", std::to_string(number)).text("server", "github-5f0c21aa07");
    record.text("caller", "anonymous")
        .text("address", "127.0.0.1")
        .text("method", "tools/call")
        .text("tool", "create_issue");
    record.raw("argument_keys", R"(["owner","repo","title","body"])")
        .text("arguments_hash", std::string(32, 'a'))
        .raw("arguments", R"({"owner":"acme","repo":"widgets","title":"Sign-in fails","body":"Steps"})");
    log.append(record.text("outcome", number % 100 == 0 ? "denied" : "allowed")
                   .text("policy", std::string(32, 'b')));
  }
}

void measure(const std::string& callgate, const std::string& folder, int count, const std::string& words) {
  const auto began = std::chrono::steady_clock::now();
  const os::Spawned child =
      os::spawn({.command = {"/bin/sh", "-c", R"(cd "$2" && exec "$0" $1 --state-dir . >/dev/null)", callgate,
                             words, folder},
                 .sandbox = {.is_on = false}},
                {});
  int status = 0;
  rusage usage{};
  if (wait4(child.pid, &status, 0, &usage) < 0 || status != 0) throw std::runtime_error(words + " failed");
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  fmt::print("{:>7} records  {:<28} {:5.2f} s  {:5.1f} MB\n", count, words, took.count(),
             static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
}

}  // namespace
}  // namespace callgate

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("give the path of callgate");
  callgate::log::set_level(callgate::log::Level::warn);
  for (const int count : {100'000, 1'000'000}) {
    const callgate::testing::ScratchFolder folder;
    callgate::write_records(folder.path, count);
    std::ofstream(folder.path + "/policy.yaml")
        << "{default: deny, tools: {create_issue: {rate_limit: 1000000/day, conditions: [{path: args.owner, "
           "op: eq, value: acme}]}}}";
    for (const char* words : {"audit verify", "audit show --outcome denied", "audit show --format csv",
                              "audit show", "learn", "replay -c policy.yaml"}) {
      callgate::measure(std::filesystem::absolute(argv[1]), folder.path, count, words);
    }
  }
} catch (const std::exception& error) {
  std::cerr << "audit_bench: " << error.what() << '\n';
  return 1;
}
