#include "callgate/metrics/server_metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace callgate::metrics {

void ServerMetrics::count_decision(const Decision& decision) {
  const std::lock_guard lock(mutex_);
  auto tool = decisions_.find(decision.tool);
  if (tool == decisions_.end()) {
    const bool earns_label = !decision.is_named && (decision.outcome == "allowed" || decision.in_shadow) &&
                             unnamed_tools_ < kMostUnnamedTools;
    unnamed_tools_ += earns_label ? 1 : 0;
    tool = decisions_.try_emplace(std::string(decision.is_named || earns_label ? decision.tool : kOtherTools))
               .first;
  }
  ++tool->second[{decision.outcome, decision.code, decision.in_shadow}];
}

void ServerMetrics::count_result(std::string_view ended, std::chrono::duration<double> took) {
  const auto bucket = std::ranges::lower_bound(kBounds, took.count()) - kBounds.begin();
  const std::lock_guard lock(mutex_);
  ++results_[ended];
  ++buckets_.at(static_cast<std::size_t>(bucket));
  seconds_ += took.count();
}

void ServerMetrics::count_approval(std::string_view outcome) {
  const std::lock_guard lock(mutex_);
  ++approvals_[outcome];
}

void ServerMetrics::note_exchange(bool answered) {
  const Health now = answered ? Health::up : Health::down;
  if (health_.load(std::memory_order_relaxed) != now) health_ = now;
  if (!answered) ++failures_;
}

std::string_view ServerMetrics::health() const {
  constexpr std::array<std::string_view, 3> kNames{"unknown", "up", "down"};
  return kNames.at(static_cast<std::size_t>(health_.load()));
}

void ServerMetrics::expose(std::string_view server, Exposition& out) const {
  const Labels own{{"server", server}};
  out.add({"upstream_up", "gauge", "0 if the latest exchange with the server failed."}, own,
          health_ != Health::down ? 1 : 0);
  out.add({"upstream_failures_total", "counter",
           "Exchanges that the server did not answer, or answered with 5xx."},
          own, static_cast<double>(failures_));
  out.add({"shadow_mode", "gauge", "1 while some of the policy refuses nothing."}, own, in_shadow ? 1 : 0);
  out.add({"calls_held", "gauge", "Calls that wait for approval in this process."}, own,
          static_cast<double>(held));
  out.add({"calls_uncounted_total", "counter", "Calls whose limits were waived while the store was down."},
          own, static_cast<double>(uncounted));

  const std::lock_guard lock(mutex_);
  for (const auto& [tool, counts] : decisions_) {
    for (const auto& [kind, count] : counts) {
      const auto [outcome, code, is_shadow] = kind;
      Labels labels{own.front(), {"tool", tool}, {"outcome", outcome}, {"code", code}};
      if (is_shadow) labels.emplace_back("shadow", "true");
      out.add({"calls_total", "counter", "Decisions on tool calls."}, labels, count);
    }
  }
  for (const auto& [ended, count] : results_)
    out.add({"results_total", "counter", "How allowed calls ended."}, {own.front(), {"ended", ended}}, count);
  for (const auto& [outcome, count] : approvals_)
    out.add({"approvals_total", "counter",
             "Requests for approval that were made, used, or met as denied or expired."},
            {own.front(), {"outcome", outcome}}, count);

  constexpr Exposition::Family kDuration{"call_duration_seconds", "histogram",
                                         "From an allowed call's arrival to its end."};
  double so_far = 0;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    so_far += buckets_.at(i);
    out.add(kDuration, {own.front(), {"le", i < kBounds.size() ? fmt::format("{}", kBounds.at(i)) : "+Inf"}},
            so_far, "_bucket");
  }
  out.add(kDuration, own, seconds_, "_sum");
  out.add(kDuration, own, so_far, "_count");
}

}  // namespace callgate::metrics
