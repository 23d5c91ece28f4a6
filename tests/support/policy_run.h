#pragma once

#include <map>
#include <stdexcept>

#include "callgate/insight/dry_run.h"
#include "callgate/json/reader.h"
#include "callgate/policy/load.h"

namespace callgate::testing {

using Files = std::map<std::string, std::string>;

inline policy::Loaded load_text(std::string_view text, const Files& included = {}) {
  return policy::load("p.yaml", text, {[&included](const std::string& path) {
                        if (!included.contains(path)) throw std::runtime_error("cannot read " + path);
                        return included.at(path);
                      }});
}

inline Time at(std::string_view time) {
  return TimeZone().parse(time).value();
}

/// Calls under one policy, whose counters carry over from each to the next.
class PolicyRun {
 public:
  explicit PolicyRun(std::string_view text, const Files& included = {})
      : loaded_(load_text(text, included)), dry_run_(policy()) {}

  insight::DryCall call{.time = at("2026-01-05 12:00")};

  [[nodiscard]] const policy::Policy& policy() const {
    if (!loaded_.policy) throw std::runtime_error(loaded_.diagnostics.back().to_string());
    return *loaded_.policy;
  }

  std::optional<policy::Refusal> refusal(const std::string& tool, std::string_view args = "{}") {
    call.tool = tool;
    call.args = reader_.read(args).root;
    if (!call.args.exists()) throw std::runtime_error("not JSON: " + std::string(args));
    return dry_run_.run(call).refusal;
  }

  std::string code(const std::string& tool, std::string_view args = "{}") {
    const auto refused = refusal(tool, args);
    return refused ? std::string(to_string(refused->code)) : "allowed";
  }

  /// How many of these calls pass.
  int passed(int times, const std::string& tool, std::string_view args = "{}") {
    int count = 0;
    while (times-- > 0) count += refusal(tool, args) ? 0 : 1;
    return count;
  }

 private:
  policy::Loaded loaded_;
  insight::DryRun dry_run_;
  json::Reader reader_;
};

}  // namespace callgate::testing
