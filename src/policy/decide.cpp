#include "callgate/policy/decide.h"

#include <fmt/format.h>

#include <algorithm>

#include "call_facts.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/listing.h"
#include "callgate/policy/sections.h"

namespace callgate::policy {
namespace {

using Effect = Step::Effect;
using Fact = Unknowns::Fact;

std::string shown(std::string_view tool) {
  constexpr std::size_t kLongest = 128;
  return text::printable(text::excerpt(tool, kLongest));
}

std::string with_remark(std::string words, std::string_view joint, std::string_view remark) {
  return remark.empty() ? std::move(words) : fmt::format("{}{} it {}", words, joint, remark);
}

std::string explain_unlisted(Code code, std::string_view tool) {
  const auto name = text::quote(tool);
  if (code == Code::hidden) return fmt::format("The tool {} is not available.", name);
  if (code == Code::definition_changed)
    return fmt::format("The tool {} has changed since it was reviewed. Tell the operator.", name);
  return fmt::format("The policy does not list the tool {}. Use a name from tools/list.", name);
}

/// The first condition that does not hold, or else the first that holds only through doubt or absence.
struct Check {
  bool holds = true;
  const Condition* condition = nullptr;
  std::string_view remark;
  /// It holds only if these facts turn out so.
  Unknowns::Facts assumed;

  [[nodiscard]] std::string unmet() const {
    return with_remark(condition->as_requirement(), ", but", remark);
  }
};

/// Nothing, with `why` set, unless the path leads to numbers and nothing else, and none is negative.
std::optional<Amount> sum_at(const Path& path, json::Value args, std::string_view& why) {
  std::optional<Amount> sum;
  walk(path, args, [&](const Found& found) {
    const bool is_number =
        found.value.is(json::Type::number) && found.value.node().form != json::Form::oversized;
    const auto amount = is_number ? Amount::parse(json::canonical(found.value)) : std::nullopt;
    sum = amount
              ? std::optional(std::min(sum.value_or(Amount()) + *amount, Amount::ceiling() + Amount::step()))
              : std::nullopt;
    why = found.value.node().is_oversized() ? "is too large a number" : found.doubt;
    return sum.has_value();
  });
  return sum;
}

class Evaluation {
 public:
  Evaluation(const Call& call, std::vector<Step>* steps) : call_(call), facts_(call), steps_(steps) {}

  /// Each of these two is false if there is no need to go on.
  bool allow_calls(const File* file) {
    if (!file->methods.deny.empty()) decision_.refusal = judge_method({&file, 1}, "tools/call");
    if (decision_.refusal && steps_ != nullptr)
      steps_->push_back(
          {file, file->methods.place, decision_.refusal->rule, Effect::refuses, "denies tools/call"});
    return !decision_.refusal;
  }

  bool list(const File& file, std::span<const ToolEntry* const> entries) {
    Listing listing = check_listing(file, entries, call_.tool, call_.caller);
    if (!listing.refused && file.pins && call_.definition != nullptr &&
        file.pins->tools.find(call_.tool)->second.hash != call_.definition->hash)
      listing = {Code::definition_changed, "pins", file.pins_place, "the tool is not as it was pinned"};
    if (steps_ != nullptr) steps_->push_back(listing_step(file, entries, listing));
    if (listing.refused) {
      decision_.refusal =
          Refusal{*listing.refused, std::move(listing.rule), explain_unlisted(*listing.refused, call_.tool)}
              .at(file, listing.place);
      return false;
    }
    if (file.pins && call_.definition == nullptr) assume(Fact::definition);
    for (const ToolEntry* entry : entries) {
      if (!entry->roles.empty()) assume(Fact::caller);
    }
    return true;
  }

  void run(const File& file, const ToolEntry& entry) {
    file_ = &file;
    bool matched = false;
    const std::size_t read_before_entry = facts_.counts_read;
    for (std::size_t i = 0; i < entry.rules.size() && (!decision_.refusal || steps_ != nullptr); ++i) {
      const Rule& rule = entry.rules[i];
      facts_.enter(file, &rule);
      read_before_ = facts_.counts_read;
      const Check allowed = rule.action == Action::allowlist ? check_allowlist(rule) : Check{false};
      matched = matched || allowed.holds;
      if (rule.action != Action::otherwise && allowed.assumed.none()) apply(rule, allowed.holds);
      if (entry.allowlist_ends == i && !matched) {
        read_before_ = read_before_entry;
        refuse(rule, Code::condition_failed, explain_allowlist(entry));
      }
    }
  }

  Decision finish() {
    for (const Charge& charge : decision_.charges) {
      if (!decision_.refusal && charge.amount > charge.limit->most()) {
        decision_.refusal = over_limit(call_.tool, charge, std::nullopt);
      }
    }
    decision_.reads_marks = facts_.marks_read;
    decision_.reads_memory = facts_.memory_read;
    if (decision_.refusal) {
      decision_.charges.clear();
      decision_.approvals.clear();
    }
    if (!refused_at_any_count_) decision_.tests = std::move(facts_.tests);
    return std::move(decision_);
  }

 private:
  /// Notes that the decision turns on these facts, and returns whether any of them is unknown.
  bool assume(Unknowns::Facts facts) const {
    if (call_.unknowns == nullptr) return false;
    facts &= call_.unknowns->unknown;
    if (call_.mode != Mode::shadow) call_.unknowns->decisive |= facts;
    return facts.any();
  }
  bool assume(Fact fact) const { return call_.unknowns != nullptr && assume(Unknowns::just(fact)); }

  Check check(const std::vector<Condition>& conditions, Use use) {
    Check all;
    for (const Condition& condition : conditions) {
      if (const auto unknown = call_.unknowns != nullptr ? call_.unknowns->read_by(condition) : 0;
          unknown.any()) {
        all.assumed |= unknown;
        continue;
      }
      const Finding finding = evaluate(condition, use, facts_);
      if (!finding.holds) return {false, &condition, finding.remark};
      if (all.remark.empty()) all = {true, &condition, finding.remark, all.assumed};
    }
    assume(all.assumed);
    return all;
  }

  Check check_allowlist(const Rule& rule) {
    const Check allowed = check(rule.guard, Use::requirement);
    if (allowed.holds && steps_ != nullptr)
      note(rule, Effect::passes, "the call is on this allowlist, as " + describe_all(rule.guard));
    return allowed;
  }

  /// An empty list meets an allowlist and no guard, but a rule that admits a call must apply to it.
  void apply(const Rule& rule, bool admits) {
    const Check guard = admits ? Check() : check(rule.guard, Use::guard);
    if (!guard.holds) {
      if (steps_ != nullptr)
        note(rule, Effect::skipped, "applies only if " + guard.condition->as_statement());
      return;
    }
    if (guard.assumed.any()) return;
    if (rule.action == Action::deny) {
      refuse(rule, Code::denied,
             fmt::format("The policy denies {}{}", text::quote(call_.tool), when(rule, guard)));
      return;
    }
    if (const Check required = check(rule.requirements, Use::requirement); !required.holds) {
      refuse(rule, Code::condition_failed, required.unmet());
      return;
    }
    if (steps_ != nullptr && !rule.requirements.empty())
      note(rule, Effect::passes, describe_all(rule.requirements));
    if (rule.checks_schema && !has_required(rule)) return;
    for (const Limit& limit : rule.limits) charge(rule, limit);
    if (rule.action == Action::approve) {
      decision_.approvals.push_back(&rule);
      if (steps_ != nullptr) note(rule, Effect::asks, "a person decides" + when(rule, guard));
    }
  }

  void charge(const Rule& rule, const Limit& limit) {
    std::string_view why;
    std::optional<Amount> amount = limit.increment;
    if (limit.increment_from)
      amount = assume(Fact::arguments) ? Amount() : sum_at(*limit.increment_from, call_.args, why);
    if (call_.unknowns != nullptr && limit.is_bounded()) assume(call_.unknowns->read_by(*limit.counter));
    if (!amount) {
      refuse(
          rule, Code::condition_failed,
          with_remark(limit.increment_from->text + " must be a number that is not negative", ", but", why));
      return;
    }
    if (steps_ != nullptr) {
      const auto bound = limit.is_bounded() ? limit.describe() : limit.counter->name;
      note(rule, *amount > limit.most() ? Effect::refuses : Effect::passes,
           fmt::format("counts {} toward {}, scope {}", amount->to_string(), bound,
                       kScopes.at(static_cast<std::size_t>(limit.counter->scope))));
    }
    const Charge made{&rule, &limit, *amount, limit.count_errors};
    for (Charge& earlier : decision_.charges) {
      if (earlier.limit->counter != limit.counter) continue;
      const bool count_errors = earlier.count_errors || limit.count_errors;
      if (limit.most() < earlier.limit->most()) earlier = made;
      if (limit.counter->is_budget)
        earlier.amount = std::min(earlier.amount + *amount, Amount::ceiling() + Amount::step());
      earlier.count_errors = count_errors;
      return;
    }
    decision_.charges.push_back(made);
  }

  [[gnu::cold]] void refuse(const Rule& rule, Code code, const std::string& why) {
    if (steps_ != nullptr) note(rule, Effect::refuses, why);
    if (decision_.refusal) return;
    decision_.refusal = Refusal{code, rule.name, rule.message.empty() ? why + "." : rule.message}.at(rule);
    refused_at_any_count_ = facts_.counts_read == read_before_;
  }

  bool has_required(const Rule& rule) {
    if (call_.definition == nullptr) {
      assume(Fact::definition);
      if (steps_ != nullptr)
        note(rule, Effect::skipped, "its required arguments are known only to the server");
      return true;
    }
    std::vector<std::string> missing;
    for (const std::string& name : call_.definition->required) {
      if (!assume(Fact::arguments) && !call_.args[name].exists()) missing.push_back(text::quote(name));
    }
    if (call_.definition->hash.empty()) {
      refuse(rule, Code::condition_failed,
             fmt::format("The server does not list {} exactly once, so its arguments cannot be checked. Use "
                         "a name from tools/list",
                         text::quote(call_.tool)));
    } else if (!missing.empty()) {
      refuse(rule, Code::condition_failed,
             text::excerpt("These required arguments are missing: " + text::join(missing, ", "), 1000));
    }
    return !call_.definition->hash.empty() && missing.empty();
  }

  static std::string when(const Rule& rule, const Check& guard) {
    if (rule.guard.empty()) return {};
    const auto doubt =
        guard.remark.empty()
            ? ""
            : fmt::format(" ({} {})",
                          guard.condition->paths.size() == 1 ? guard.condition->paths.front().text : "one",
                          guard.remark);
    return " when " + describe_all(rule.guard) + doubt;
  }

  std::string explain_allowlist(const ToolEntry& entry) {
    constexpr std::size_t kLongest = 1000;
    std::string ways;
    for (const Rule& rule : entry.rules) {
      if (rule.action != Action::allowlist || ways.size() > kLongest) continue;
      ways += (ways.empty() ? "" : "; or ") + check(rule.guard, Use::requirement).unmet();
    }
    return ways;
  }

  [[gnu::cold]] void note(const Rule& rule, Effect effect, std::string why) {
    steps_->push_back({file_, rule.place, rule.name, effect, std::move(why)});
  }

  const Call& call_;
  CallFacts facts_;
  std::vector<Step>* steps_;
  const File* file_ = nullptr;
  Decision decision_;

  std::size_t read_before_ = 0;
  bool refused_at_any_count_ = false;
};

}  // namespace

Decision decide(const Policy& policy, const Call& call, std::vector<Step>* steps) {
  Evaluation evaluation(call, steps);
  std::vector<std::vector<const ToolEntry*>> entries;
  const auto files = files_for(policy, call.caller, call.mode);
  for (const File* file : files) {
    if (!evaluation.allow_calls(file)) return evaluation.finish();
  }
  for (const File* file : files) {
    if (!evaluation.list(*file, entries.emplace_back(entries_for(*file, call.tool))))
      return evaluation.finish();
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (const ToolEntry* entry : entries[i]) evaluation.run(*files[i], *entry);
  }
  return evaluation.finish();
}

Refusal over_limit(std::string_view tool, const Charge& charge, std::optional<Duration> wait) {
  if (wait) wait = std::max(std::chrono::ceil<std::chrono::seconds>(*wait), std::chrono::seconds(1));
  Refusal refusal{Code::limit_exceeded, charge.rule->name, charge.rule->message, wait};
  if (refusal.message.empty()) {
    refusal.message = fmt::format(
        "{} is limited to {}. {}", shown(tool), charge.limit->describe(),
        wait ? fmt::format("Retry in {}.", format_duration(*wait)) : "This call alone is over that.");
  }
  return std::move(refusal).at(*charge.rule);
}

}  // namespace callgate::policy
