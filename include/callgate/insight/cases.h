#pragma once

#include <string>
#include <vector>

#include "callgate/document/diagnostics.h"
#include "callgate/insight/dry_run.h"

/// A policy's own tests: calls in order, each with its expected outcome.
namespace callgate::insight {

struct Case {
  static constexpr std::uint64_t kMostTimes = 100'000;

  document::Place place;
  std::string name;
  DryCall call;
  json::Owned args;
  std::uint64_t times = 1;
  /// `allowed`, `denied` for any refusal, or a refusal's code.
  std::string expect;
  std::optional<std::string> rule;
  std::optional<std::string> message;
};

/// The result is of no use if the report has gained a mistake. `zone` is for times without an offset.
std::vector<Case> read_cases(std::string_view bytes, const TimeZone& zone, document::Report& report);

/// How the case failed, or nothing.
std::optional<std::string> run_case(const Case& test, DryRun& dry_run);

}  // namespace callgate::insight
