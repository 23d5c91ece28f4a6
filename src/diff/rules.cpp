#include "rules.h"

#include <algorithm>

#include "callgate/policy/listing.h"
#include "callgate/policy/pattern.h"
#include "limits.h"

namespace callgate::diff {
namespace {

Change change_for(const Demand& demand) {
  return Comparison::change_at(*demand.file, demand.rule->place, demand.rule->name, demand.words);
}

bool is_subset(const std::vector<std::string>& few, const std::vector<std::string>& many) {
  return std::ranges::all_of(few, [&many](const std::string& each) { return text::is_among(each, many); });
}

/// A role for each entry that wants one, and none of `avoided` if that can be helped.
std::vector<std::string> roles_for(const Entries& entries, const std::vector<std::string>& avoided) {
  std::vector<std::string> roles;
  for (const auto& [file, entry] : entries) {
    if (file->shadow || entry->roles.empty() || text::overlap(entry->roles, roles)) continue;
    const auto other = std::ranges::find_if(
        entry->roles, [&avoided](const std::string& role) { return !text::is_among(role, avoided); });
    roles.push_back(other != entry->roles.end() ? *other : entry->roles.front());
  }
  return roles;
}

bool asks_as_strictly(const policy::Rule& rule, const policy::Rule& kept) {
  const bool has_same_people =
      kept.approvers.empty() || (!rule.approvers.empty() && is_subset(rule.approvers, kept.approvers));
  return has_same_people && (kept.asks_client || !rule.asks_client) &&
         rule.approval_timeout <= kept.approval_timeout;
}

/// Other servers may have this policy too, or include the file that has the budget.
bool is_as_shared(const policy::Counter& counter, const policy::Counter& kept) {
  return !kept.budget_in ||
         (counter.budget_in &&
          (kept.budget_in->empty() || (counter.budget_in == kept.budget_in && counter.name == kept.name)));
}

bool has_bound(const policy::Counter& counter, const policy::File& file) {
  bool is_bounded = false;
  for_each_rule(file, [&](const policy::ToolEntry& /*entry*/, const policy::Rule& rule) {
    for (const policy::Limit& limit : rule.limits)
      is_bounded |= limit.counter == &counter && limit.is_bounded();
  });
  return is_bounded;
}

}  // namespace

Entries entries_of(const policy::Policy& policy, std::string_view tool) {
  Entries entries;
  for (const policy::File& file : policy.files) {
    for (const policy::ToolEntry* entry : entries_for(file, tool)) entries.emplace_back(&file, entry);
  }
  return entries;
}

SideEffects side_effects_of(const Entries& entries) {
  SideEffects all;
  for (const auto& [file, entry] : entries) all.add(*file, *entry);
  return all;
}

Comparison::Subject subject_of(std::string label, const std::vector<std::string>& names, const Entries& given,
                               Side& loose) {
  Comparison::Subject subject{std::move(label)};
  for (const std::string& name : names)
    subject.starts.push_back({.name = name, .roles = roles_for(given, {})});
  for (const Demand* demand : demands_of(loose, given)) {
    if (demand->kind == Demand::Kind::refuses) subject.admitted.push_back(&demand->spares);
  }
  return subject;
}

void RuleComparison::compare(const Entries& kept, const Entries& given, const Subject& subject) {
  compare_roles(kept, given, subject);
  const bool is_pattern = policy::is_pattern(subject.label);
  const Demands offered = demands_of(comparison_.loose, given);

  for (const Demand* demand : demands_of(comparison_.strict, kept)) {
    const auto is_same = [demand](const Demand* other) {
      return other->kind == demand->kind && other->signature == demand->signature;
    };
    if (demand->kind == Demand::Kind::limits) {
      compare_limit(*demand, is_pattern ? kept.front().second->name : subject.label, offered, subject);
    } else if (demand->kind == Demand::Kind::asks) {
      compare_approval(*demand, offered, subject);
    } else if (std::ranges::any_of(offered, is_same)) {
      continue;
    } else if (demand->kind == Demand::Kind::refuses) {
      comparison_.seek(change_for(*demand), subject, {&demand->applies});
    } else {
      compare_schema(*demand, offered, subject);
    }
  }
  // A name is compared whole, but patterns one at a time.
  if (!is_pattern) matches_.clear();
  const auto find = [this](const Call& call) {
    return side_effects_of(entries_of(comparison_.loose.policy, call.name));
  };
  for (const auto& [file, entry] : kept)
    comparison_.compare(side_effects_of({{file, entry}}), side_effects_of(given),
                        Comparison::change_at(*file, entry->place, "tools." + entry->name, ""), subject,
                        find);
}

void RuleComparison::compare_roles(const Entries& kept, const Entries& given, const Subject& subject) {
  for (const auto& [file, entry] : kept) {
    const auto& roles = entry->roles;
    const auto wants_one_of_them = [&roles](const auto& other) {
      return !other.first->shadow && !other.second->roles.empty() && is_subset(other.second->roles, roles);
    };
    if (file->shadow || roles.empty() || std::ranges::any_of(given, wants_one_of_them)) continue;
    Subject without = subject;
    for (Call& start : without.starts) start.roles = roles_for(given, roles);
    comparison_.seek(Comparison::change_at(*file, entry->place, "tools." + entry->name + ".roles",
                                           "is only for the roles " + text::join(roles, ", ")),
                     without, {});
  }
}

void RuleComparison::compare_approval(const Demand& kept, const Demands& given, const Subject& subject) {
  std::vector<const Formula*> claims{&kept.applies};
  for (const Demand* other : given) {
    if (other->kind != Demand::Kind::asks || !asks_as_strictly(*other->rule, *kept.rule)) continue;
    if (other->signature == kept.signature) return;
    claims.push_back(&other->spares);
  }
  comparison_.seek(change_for(kept), subject, claims, [&](const Call& call) -> std::optional<Example> {
    if (auto example = if_only_admitted_by(comparison_.loose.policy, comparison_.strict.policy, call))
      return example;
    const Simulation loosely(comparison_.loose.policy, call);
    const auto& asked = loosely.decision.approvals;
    const bool is_laxer =
        loosely.admits() &&
        std::ranges::count(Simulation(comparison_.strict.policy, call).decision.approvals, kept.rule) > 0 &&
        std::ranges::none_of(
            asked, [&kept](const policy::Rule* rule) { return asks_as_strictly(*rule, *kept.rule); });
    return is_laxer ? std::optional(
                          Example{call, {}, "pending", asked.empty() ? "allowed" : "pending on easier terms"})
                    : std::nullopt;
  });
}

void RuleComparison::compare_schema(const Demand& kept, const Demands& given, const Subject& subject) {
  std::vector<const Formula*> claims{&kept.applies};
  for (const Demand* other : given) {
    if (other->kind == Demand::Kind::checks_schema) claims.push_back(&other->spares);
  }
  Subject lacking = subject;
  for (Call& start : lacking.starts) start.definition = {.hash = "any", .required = {"left_out"}};
  comparison_.seek(change_for(kept), lacking, claims);
}

Formula RuleComparison::charges(const Demand& limit) {
  return limit.applies & comparison_.strict.amount_is(*limit.limit, "gt", Amount(), *limit.file);
}

bool RuleComparison::match(const Demand& kept, const std::string& tools, const Demand& other) {
  // Any other counter is charged once, however many rules name it.
  const policy::Counter* counter = other.limit->counter;
  auto& matched = matches_[{kept.limit->counter, counter, counter->is_budget ? &other : nullptr}];
  const auto is_rival = [&](const auto& each) {
    return each.first != &kept && policy::overlap_of(each.second, tools).has_value();
  };
  if (std::ranges::any_of(matched, is_rival)) return false;
  matched.emplace(&kept, tools);
  return true;
}

void RuleComparison::compare_limit(const Demand& kept, const std::string& tools, const Demands& given,
                                   const Subject& subject) {
  const policy::Counter& counter = *kept.limit->counter;
  if (!kept.limit->is_bounded() && !has_bound(counter, *kept.file)) return;
  std::vector<const Formula*> claims = subject.admitted;
  claims.push_back(&kept.applies);
  const auto holds_it = [&](const Demand* other) {
    if (other->kind != Demand::Kind::limits || !is_as_strict(*other->limit, *kept.limit)) return false;
    auto escapes = claims;
    escapes.push_back(&other->spares);
    return other->signature == kept.signature || !may_hold(escapes);
  };
  std::set<const policy::Counter*> holders;
  Demands holding;
  std::ranges::copy_if(given, std::back_inserter(holding), holds_it);
  // The most similar come first, so that the rest are left for the charges that they are like.
  std::ranges::sort(holding, {}, [&kept](const Demand* each) {
    return std::tuple(each->words != kept.words, each->limit->increment, each->rule->name != kept.rule->name,
                      each->rule->name);
  });
  for (const Demand* other : holding) {
    if (!holders.contains(other->limit->counter) && (!counter.is_budget || match(kept, tools, *other)))
      holders.insert(other->limit->counter);
  }
  if (holders.empty()) {
    const Formula counted = charges(kept);
    const auto confirm = [this](const Call& call) {
      return overrun(comparison_.loose.policy, comparison_.strict.policy, {&call, 1});
    };
    comparison_.seek(change_for(kept), subject, {&counted}, confirm);
    return;
  }
  if (std::ranges::none_of(holders, [&counter](const auto* each) { return is_as_shared(*each, counter); })) {
    Change change = change_for(kept);
    change.demand = "charges the budget " + counter.name + ", which other servers may share";
    comparison_.record(std::move(change), subject.label);
  }
  const auto [sharing, is_first] = sharing_.try_emplace(counter.identity, Sharing{{}, holders});
  std::erase_if(sharing->second.holders,
                [&holders](const policy::Counter* each) { return !holders.contains(each); });
  sharing->second.uses.emplace_back(&kept, subject);
}

void RuleComparison::compare_sharing() {
  for (const auto& [identity, sharing] : sharing_) {
    if (!sharing.holders.empty()) continue;
    Change change = change_for(*sharing.uses.front().first);
    change.demand += ", which its tools share";
    std::vector<Call> calls;
    std::vector<std::string> labels;
    for (const auto& [demand, subject] : sharing.uses) {
      const Formula counted = charges(*demand);
      std::vector<const Formula*> claims = subject.admitted;
      claims.push_back(&counted);
      const auto take = [&calls, &start = subject.starts.front()](const Model& model) {
        const auto made = calls_for(model, start);
        if (!made.empty()) calls.push_back(made.front());
        return !made.empty();
      };
      if (may_hold(claims, take)) labels.push_back(subject.label);
    }
    if (!calls.empty()) change.example = overrun(comparison_.loose.policy, comparison_.strict.policy, calls);
    for (const std::string& label : labels) comparison_.record(change, label);
  }
}

}  // namespace callgate::diff
