#include "callgate/audit/refusals.h"

#include "callgate/audit/log.h"
#include "callgate/base/crypto.h"

namespace callgate::audit {

std::optional<std::string> Refusals::count(const Refusal& refusal, Steady::time_point now) {
  const std::lock_guard lock(mutex_);
  const std::string owner(refusal.owner);
  const bool has_own = allowances_.size() < kMostCallers || allowances_.contains(owner);
  auto& [whole_at, summary] = allowances_[has_own ? owner : ""];
  if (whole_at < now + kBurst * kOneEvery) {
    whole_at = std::max(whole_at, now) + kOneEvery;
    return std::nullopt;
  }
  if (!summary)
    summary = {crypto::to_hex(crypto::random_bytes(10)), std::string(has_own ? refusal.caller : "*"),
               wall_clock(), now + kSummaryEvery};
  ++summary->count;
  const std::tuple<std::string, std::string, std::string> kind(refusal.server, refusal.tool, refusal.code);
  if (summary->kinds.size() < kMostKinds || summary->kinds.contains(kind)) ++summary->kinds[kind];
  return summary->id;
}

std::string Refusals::take_summaries(Steady::time_point now) {
  const std::lock_guard lock(mutex_);
  std::string lines;
  for (auto& [owner, allowance] : allowances_) {
    if (!allowance.summary || allowance.summary->due > now) continue;
    const Summary& summary = *allowance.summary;
    const std::string kinds = json::list(summary.kinds, [](const auto& each) {
      const auto& [server, tool, code] = each.first;
      return json::Members()
          .text("server", server)
          .text_if_any("tool", tool)
          .text("code", code)
          .number("count", each.second)
          .object();
    });
    json::Members members =
        record("refusals").text("id", summary.id).text("caller", summary.caller).text("outcome", "denied");
    members.number("count", summary.count).text("since", format_instant(summary.since)).raw("kinds", kinds);
    lines.append(members.written()).append("\n");
    allowance.summary.reset();
  }
  std::erase_if(allowances_,
                [now](const auto& each) { return !each.second.summary && each.second.whole_at <= now; });
  return lines;
}

}  // namespace callgate::audit
