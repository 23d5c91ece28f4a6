#include "callgate/policy/treatment.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/policy/listing.h"

namespace callgate::policy {
namespace {

class Describer {
 public:
  using Kind = Treatment::Effect;

  Describer(const File& file, Treatment& treatment) : file_(file), treatment_(treatment) {}

  /// False if the file keeps the tool from everybody.
  bool describe(std::string_view tool) {
    const auto entries = entries_for(file_, tool);
    const Listing listing = check_listing_for_any_role(file_, entries, tool);
    if (listing.refused) treatment_ = {};
    treatment_.rules.push_back({listing_step(file_, entries, listing), listing.refused});
    if (listing.refused) {
      note(listing.refused == Code::hidden ? Kind::hidden : Kind::not_listed);
      return false;
    }
    for (const ToolEntry* entry : entries) describe(*entry);
    return true;
  }

 private:
  void describe(const ToolEntry& entry) {
    const auto add_own = [&](Kind kind, std::string words) {
      note(kind);
      treatment_.rules.push_back(
          {{&file_, entry.place, "tools." + entry.name, Step::Effect::passes, std::move(words)}});
    };
    if (!entry.roles.empty()) add_own(Kind::roles, "is only for the roles " + text::join(entry.roles, ", "));
    for (const Rule& rule : entry.rules) describe(rule);
    if (!entry.redact.empty()) add_own(Kind::redacted, "masks parts of its results");
    if (entry.results != provenance::Trust::trusted)
      add_own(Kind::marks, "follows the values in its results");
    if (!entry.marks.empty()) add_own(Kind::marks, "marks the caller as " + text::join(entry.marks, ", "));
  }

  void describe(const Rule& rule) {
    const std::string when = rule.guard.empty() ? "" : " when " + describe_all(rule.guard);
    const auto add_part = [&](Kind kind, const std::string& words,
                              Step::Effect effect = Step::Effect::passes) {
      note(kind);
      treatment_.rules.push_back(
          {{&file_, rule.place, rule.name, when.empty() ? effect : Step::Effect::passes, words + when},
           refusal_by(rule, kind)});
    };
    if (rule.action == Action::deny)
      add_part(when.empty() ? Kind::denied : Kind::conditions, when.empty() ? "denies every call" : "denies",
               Step::Effect::refuses);
    if (rule.action == Action::allowlist) add_part(Kind::conditions, "allows");
    if (rule.action == Action::otherwise)
      add_part(Kind::conditions, "denies what the rules before it do not allow");
    if (!rule.requirements.empty())
      add_part(Kind::conditions, describe_all(rule.requirements, &Condition::as_requirement));
    if (rule.checks_schema) add_part(Kind::conditions, "wants the arguments that the tool requires");
    for (const Limit& limit : rule.limits) {
      if (limit.is_bounded()) add_part(Kind::limited, limit.describe_with_scope());
    }
    if (rule.action == Action::approve)
      add_part(Kind::asks, "asks " + rule.describe_approvers(), Step::Effect::asks);
  }

  static Code refusal_by(const Rule& rule, Kind part) {
    if (part == Kind::asks) return Code::approval_pending;
    if (part == Kind::limited) return Code::limit_exceeded;
    return rule.action == Action::deny ? Code::denied : Code::condition_failed;
  }

  void note(Kind kind) { treatment_.effects.set(static_cast<std::size_t>(kind)); }

  const File& file_;
  Treatment& treatment_;
};

}  // namespace

Treatment Treatment::of(const Policy& policy, std::string_view tool) {
  Treatment treatment;
  for (const File& file : policy.files) {
    if (file.shadow && !policy.files.front().shadow) continue;
    if (!Describer(file, treatment).describe(tool)) break;
  }
  return treatment;
}

const Step* Treatment::first_that(Step::Effect does) const {
  const auto found = std::ranges::find(rules, does, &Step::effect);
  return found != rules.end() ? &*found : nullptr;
}

}  // namespace callgate::policy
