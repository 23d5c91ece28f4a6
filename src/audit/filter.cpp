#include "callgate/audit/filter.h"

#include "callgate/policy/pattern.h"

namespace callgate::audit {

std::string_view outcome_in(json::Value record) {
  const auto outcome = record["outcome"].string();
  if (!record["shadow"].is_true() || outcome == "allowed") return outcome;
  return outcome == "pending" ? "would_ask" : "would_deny";
}

bool has_run(json::Value record) {
  return record["type"].string() == "decision" &&
         (record["outcome"].string() == "allowed" || record["shadow"].is_true());
}

bool Filter::may_want(const Frame& frame) const {
  const bool wants_results = terms_.type.empty() || terms_.type == "result";
  if (frame.type == "result")
    return wants_results && frame.time >= terms_.since &&
           (is_in_time(frame) || !awaited_[0].empty() || !awaited_[1].empty());
  return is_in_time(frame) &&
         (terms_.type.empty() || frame.type == terms_.type || (wants_results && frame.type == "decision"));
}

bool Filter::matches(json::Value record) const {
  const auto fits = [](const std::string& pattern, json::Value field) {
    return pattern.empty() || (field.exists() && policy::matches(pattern, field.string()));
  };
  const auto is_about = [&](json::Value part) {
    return fits(terms_.server, part["server"]) && fits(terms_.tool, part["tool"]);
  };
  bool is_meant = is_about(record);
  for (const json::Value kind : record["kinds"].elements()) is_meant = is_meant || is_about(kind);
  const auto outcome = outcome_in(record);
  // What shadow mode let through has run.
  const bool has_outcome = terms_.outcome.empty() || outcome == terms_.outcome ||
                           (terms_.outcome == "allowed" && outcome.starts_with("would"));
  const bool has_id = terms_.id.empty() || record["id"].string() == terms_.id ||
                      record["approval_id"].string().starts_with(terms_.id);
  return is_meant && has_outcome && has_id && fits(terms_.caller, record["caller"]);
}

std::optional<Filter::Call> Filter::take(const Frame& frame, json::Value record) {
  const auto field = [record](std::string_view name) { return std::string(record[name].string()); };
  for (auto& half : awaited_) {
    if (frame.type != "result") break;
    if (auto ended = half.extract(field("id"))) return std::move(ended.mapped());
  }
  if (!is_in_time(frame) || !matches(record)) return std::nullopt;
  Call call{field("server"), field("caller"), field("tool")};
  if (has_run(record)) {
    if (awaited_[0].size() == kMostAwaited) awaited_[1] = std::exchange(awaited_[0], {});
    awaited_[0].emplace(field("id"), call);
  }
  return terms_.type.empty() || frame.type == terms_.type ? std::optional(std::move(call)) : std::nullopt;
}

}  // namespace callgate::audit
