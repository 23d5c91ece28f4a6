#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "callgate/json/reader.h"
#include "callgate/policy/decide.h"
#include "callgate/policy/load.h"

namespace callgate::policy {
namespace {

/// Each tool has two conditions, one with a regular expression of its own, and a limit.
std::string policy_with(std::int64_t tools) {
  std::string text = "default: deny\nhide: [\"*_secret\"]\ntools:\n  \"*\": {rate_limit: 600/minute}\n";
  for (std::int64_t tool = 0; tool < tools; ++tool) {
    text += fmt::format(R"(  tool_{0}:
    rules:
      - conditions:
          - {{path: args.owner, op: in, value: [acme, example]}}
          - {{path: args.repo, op: regex, value: '^[a-z]+(-{0})?$'}}
      - rate_limit: 100/hour
)",
                        tool);
  }
  return text;
}

void loading(benchmark::State& state) {
  const std::string text = policy_with(state.range(0));
  for ([[maybe_unused]] const auto round : state) {
    if (!load("bench.yaml", text).policy) state.SkipWithError("the policy does not load");
  }
}
BENCHMARK(loading)->ArgName("tools")->Arg(1'000)->Arg(10'000)->Unit(benchmark::kMillisecond);

void deciding(benchmark::State& state) {
  const auto policy = load("bench.yaml", policy_with(state.range(0))).policy;
  const std::string tool = fmt::format("tool_{}", state.range(0) - 1);
  json::Reader reader;
  const Call call{tool, reader.read(R"({"owner":"acme","repo":"widgets","title":"Sign-in fails"})").root};
  for ([[maybe_unused]] const auto round : state) {
    if (decide(*policy, call).charges.size() != 2) state.SkipWithError("the call was not admitted");
  }
}
BENCHMARK(deciding)->ArgName("tools")->Arg(10)->Arg(1'000)->Arg(10'000);

}  // namespace
}  // namespace callgate::policy
