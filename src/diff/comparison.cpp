#include "comparison.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "callgate/base/unicode.h"
#include "regex_forms.h"

namespace callgate::diff {

Change Comparison::change_at(const policy::File& file, document::Place place, std::string rule,
                             std::string demand) {
  return {std::move(rule), file.where(place), std::move(demand)};
}

void Comparison::record(Change change, const std::string& label) {
  const auto [known, is_new] = known_.try_emplace(change.place + change.rule + change.demand, changes.size());
  if (is_new) changes.push_back({change.rule, change.place, change.demand, {}, {}, change.is_about_marks});
  Change& kept = changes[known->second];
  if (!kept.example) kept.example = std::move(change.example);
  if (!text::is_among(label, kept.tools)) kept.tools.push_back(label);
}

bool Comparison::seek(Change change, const Subject& subject, std::vector<const Formula*> claims,
                      const Confirm& confirm) {
  claims.insert(claims.end(), subject.admitted.begin(), subject.admitted.end());
  const auto known = known_.find(change.place + change.rule + change.demand);
  const bool has_example = known != known_.end() && changes[known->second].example;
  const auto take = [&](const Model& model) {
    for (auto start = subject.starts.begin(); start != subject.starts.end() && !has_example; ++start) {
      for (const Call& call : calls_for(model, *start)) {
        change.example = confirm ? confirm(call) : if_only_admitted_by(loose.policy, strict.policy, call);
        if (change.example) return true;
      }
    }
    return has_example;
  };
  if (!may_hold(claims, take)) return false;
  record(std::move(change), subject.label);
  return true;
}

void Comparison::compare(const SideEffects& kept, const SideEffects& given, const Change& origin,
                         const Subject& subject, const std::function<SideEffects(const Call&)>& find) {
  const auto check = [&](const std::string& demand, const std::function<bool(const SideEffects&)>& is_met,
                         const std::function<std::string(const SideEffects&)>& shortfall) {
    if (is_met(given)) return;
    Change change = origin;
    change.demand = demand;
    change.is_about_marks = demand.starts_with("marks");
    seek(change, subject, {}, [&](const Call& call) -> std::optional<Example> {
      const std::string instead = Simulation(loose.policy, call).admits() ? shortfall(find(call)) : "";
      return instead.empty() ? std::nullopt : std::optional(Example{call, {}, demand, instead});
    });
  };
  const auto check_plainly = [&check](const std::string& demand, const std::string& instead,
                                      const std::function<bool(const SideEffects&)>& is_met) {
    check(demand, is_met, [&](const SideEffects& whole) { return is_met(whole) ? "" : instead; });
  };
  if (kept.redaction.secrets)
    check_plainly("masks secrets in results", "leaves them",
                  [](const SideEffects& each) { return each.redaction.secrets; });
  for (const auto& regex : kept.redaction.regexes) {
    const auto is_same = [&regex](const auto& other) {
      return other->pattern() == regex->pattern() &&
             (regex->options().case_sensitive() || !other->options().case_sensitive());
    };
    const auto leaves_sample = [&regex](const SideEffects& whole) -> std::string {
      for (std::string sample : regex_samples(regex->pattern())) {
        if (RE2::PartialMatch(sample, *regex) && !whole.redaction.apply(sample))
          return "leaves " + text::quote(sample);
      }
      return {};
    };
    check(
        "masks " + regex->pattern() + " in results",
        [&](const SideEffects& each) { return std::ranges::any_of(each.redaction.regexes, is_same); },
        leaves_sample);
  }
  for (const policy::Mark& mark : kept.marks) {
    check_plainly(fmt::format("marks the caller as {} for {}", mark.name, format_duration(mark.life)),
                  "leaves no such mark for as long", [&mark](const SideEffects& each) {
                    return std::ranges::any_of(each.marks, [&mark](const policy::Mark& other) {
                      return other.name == mark.name && other.life >= mark.life;
                    });
                  });
  }
  check_plainly(fmt::format("follows its results as {}",
                            kept.trust == provenance::Trust::records ? "records" : "untrusted"),
                "trusts them more", [&kept](const SideEffects& each) { return each.trust >= kept.trust; });
}

}  // namespace callgate::diff
