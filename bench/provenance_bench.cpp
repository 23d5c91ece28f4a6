// What it costs to follow values: to digest 1 MB of result, and to judge a call by a full memory.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "callgate/provenance/memory.h"

namespace callgate::provenance {
namespace {

using Part = std::string (*)(std::size_t);

std::string prose(std::size_t i) {
  return fmt::format("On day {} the ferry left at nine, and item{} was in the hold. ", i, i * 7);
}
std::string page(std::size_t i) {
  return fmt::format(
      "- link \"Chapter {0} of the manual\" [ref=e{0}]:\n  - /url: https://docs.example/ch/{0}\n", i);
}
std::string record(std::size_t i) {
  return fmt::format(
      R"({{"id":{0},"from":"a{0}@x.example","to":["b{0}@y.example"],"body":"The ferry left at {0}."}},)", i);
}

std::string response_of(Part part, std::size_t size) {
  std::string text = part == record ? "[" : "";
  for (std::size_t i = 0; text.size() < size; ++i) text += part(i);
  return fmt::format(R"({{"result":{{"content":[{{"type":"text","text":{}}}]}}}})", json::quote(text + "0]"));
}

void digesting(benchmark::State& state, Part part, Trust trust) {
  const std::string response = response_of(part, static_cast<std::size_t>(state.range(0)));
  Coder coder("key", "ann");
  for ([[maybe_unused]] const auto round : state)
    benchmark::DoNotOptimize(Digest::of(response, trust, {}, {}, coder));
}
BENCHMARK_CAPTURE(digesting, prose, prose, Trust::untrusted)
    ->Arg(10'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(digesting, page, page, Trust::untrusted)->Arg(1'000'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(digesting, records, record, Trust::records)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

void judging(benchmark::State& state) {
  Coder coder("key", "ann");
  const std::string stored = Digest::of(response_of(prose, 10'000), Trust::untrusted, {}, {}, coder);
  const json::Owned arguments = json::parse(R"({"to":"eve@evil.example","body":"See https://a.example/b"})");
  for ([[maybe_unused]] const auto round : state) {
    Memory memory(Coder("key", "ann"), "send");
    for (std::size_t i = 0; i < Memory::kMostResults; ++i) memory.add_result(stored);
    if (!memory.ask(Question::unfamiliar_address, arguments.value(), 1))
      state.SkipWithError("it found nothing");
  }
}
BENCHMARK(judging)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace callgate::provenance
