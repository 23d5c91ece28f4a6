#include "callgate/policy/terms.h"

#include <algorithm>
#include <set>

#include "call_facts.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/listing.h"
#include "callgate/policy/pattern.h"
#include "callgate/policy/sections.h"

namespace callgate::policy {
namespace {

/// Works out one tool's terms. A condition that only the caller and the tool's name decide is decided here.
class TermsReader {
 public:
  TermsReader(const Caller& caller, bool is_known, const std::string& tool)
      : call_{.tool = tool, .caller = caller}, is_known_(is_known), terms_{tool} {}

  std::optional<Terms> read(Files files) && {
    for (const File* file : files) {
      const auto entries = entries_for(*file, call_.tool);
      Caller caller = call_.caller;
      std::vector<std::string> wanted_roles;
      for (const ToolEntry* entry : entries) {
        if (is_known_ || entry->roles.empty()) continue;
        add("is only for the roles " + text::join(entry->roles, ", "));
        wanted_roles.push_back(entry->roles.front());
        caller.roles = wanted_roles;
      }
      if (check_listing(*file, entries, call_.tool, caller).refused) return std::nullopt;
      facts_.enter(*file, nullptr);
      if (!std::ranges::all_of(entries, [this](const ToolEntry* entry) { return read(*entry); }))
        return std::nullopt;
    }
    return std::move(terms_);
  }

 private:
  using Open = std::vector<std::string>;

  /// The conditions that depend on the call, in words. Nothing if one of the others does not hold.
  std::optional<Open> open_among(const std::vector<Condition>& conditions, Use use,
                                 std::string (Condition::*words)() const = &Condition::as_statement) {
    const auto is_fixed = [this](const Path& path) {
      if (path.root == Path::Root::tool_name) return !is_pattern(call_.tool);
      return is_known_ && path.root >= Path::Root::caller_name && path.root <= Path::Root::caller_claims;
    };
    Open open;
    for (const Condition& condition : conditions) {
      if (!std::ranges::all_of(condition.paths, is_fixed)) {
        open.push_back((condition.*words)());
      } else if (!evaluate(condition, use, facts_).holds) {
        return std::nullopt;
      }
    }
    return open;
  }

  void add(std::string detail, Terms::Kind kind = Terms::Kind::under_conditions) {
    terms_.kind = std::max(terms_.kind, kind);
    terms_.details.push_back(std::move(detail));
  }

  /// These two are false if every call is refused.
  bool read(const ToolEntry& entry) {
    std::vector<std::string> ways;
    for (const Rule& rule : entry.rules) {
      if (!read(rule)) return false;
      if (const auto way =
              rule.action == Action::allowlist ? open_among(rule.guard, Use::requirement) : std::nullopt)
        ways.push_back(text::join(*way, " and "));
    }
    if (!ways.empty() && !text::is_among("", ways)) add("allows only when " + text::join(ways, "; or "));
    return !entry.allowlist_ends || !ways.empty();
  }

  bool read(const Rule& rule) {
    const auto guard = open_among(rule.guard, Use::guard);
    if (!guard || rule.action == Action::otherwise) return true;
    const std::string when = guard->empty() ? "" : " when " + text::join(*guard, " and ");
    const auto required = open_among(rule.requirements, Use::requirement, &Condition::as_requirement);
    const auto has_no_room = [](const Limit& limit) {
      return !limit.increment_from && limit.increment > limit.most();
    };
    if (rule.action == Action::deny || !required || std::ranges::any_of(rule.limits, has_no_room)) {
      add("denies" + when);
      return !when.empty();
    }
    if (!required->empty()) add(text::join(*required, " and ") + when);
    if (rule.checks_schema) add("wants the arguments that the tool requires" + when);
    for (const Limit& limit : rule.limits) {
      if (limit.is_bounded()) add(limit.describe_with_scope() + when);
    }
    if (rule.action == Action::approve)
      add("asks " + rule.describe_approvers() + when,
          when.empty() ? Terms::Kind::with_approval : Terms::Kind::under_conditions);
    return true;
  }

  Call call_;
  CallFacts facts_{call_};
  bool is_known_;
  Terms terms_;
};

/// The names and patterns within `wanted` that the files may treat in a way of their own.
std::set<std::string> tools_within(Files files, std::string_view wanted) {
  constexpr std::size_t kMostTools = 100'000;
  std::set<std::string> tools{std::string(wanted)};
  for (const File* file : files) {
    std::vector<std::string> patterns;
    std::ranges::copy_if(tools, std::back_inserter(patterns), is_pattern);
    std::vector<std::string_view> names;
    names.reserve(file->entries.size());
    for (const ToolEntry& entry : file->entries) names.push_back(entry.name);
    if (file->pins)
      std::ranges::transform(file->pins->tools, std::back_inserter(names),
                             [](const auto& pin) { return std::string_view(pin.first); });
    for (const std::string& pattern : patterns) {
      for (const auto name : names) {
        if (const auto both = tools.size() < kMostTools ? overlap_of(name, pattern) : std::nullopt)
          tools.insert(*both);
      }
    }
  }
  return tools;
}

/// The tools of a pattern that are hidden, or refused whatever the call.
std::string exceptions_to(const std::string& pattern, Files files, const std::vector<std::string>& refused) {
  constexpr std::size_t kLongest = 300;
  std::set<std::string> names(refused.begin(), refused.end());
  for (const File* file : files) {
    for (std::size_t i = 0; i < file->hidden.size(); ++i) names.insert(file->hidden.name(i));
  }
  std::erase_if(names, [&pattern](const std::string& name) {
    return matches(name, pattern) || !overlap_of(name, pattern);
  });
  return text::excerpt(text::join(std::vector(names.begin(), names.end()), ", "), kLongest);
}

}  // namespace

std::vector<Terms> terms_for(const Policy& policy, const Caller& caller, bool is_known,
                             std::string_view wanted) {
  const auto files = files_for(policy, caller, Mode::enforced);
  if (judge_method(files, "tools/call")) return {};
  std::vector<Terms> all;
  std::vector<std::string> refused;
  for (const std::string& tool : tools_within(files, wanted)) {
    if (auto terms = TermsReader(caller, is_known, tool).read(files)) {
      all.push_back(std::move(*terms));
    } else {
      refused.push_back(tool);
    }
  }
  for (Terms& terms : all) {
    if (const std::string names = is_pattern(terms.tool) ? exceptions_to(terms.tool, files, refused) : "";
        !names.empty())
      terms.details.push_back("except " + names);
    if (policy.has_shadow) terms.details.emplace_back("rules in shadow mode do not count");
  }
  return all;
}

bool reads_caller_name(const Policy& policy) {
  bool reads = false;
  for (const File& file : policy.files) {
    for_each_condition(file, [&reads](const Condition& condition) {
      reads |= std::ranges::count(condition.paths, Path::Root::caller_name, &Path::root) > 0;
    });
  }
  return reads;
}

}  // namespace callgate::policy
