#include <fmt/format.h>

#include <algorithm>

#include "callgate/policy/pattern.h"
#include "comparison.h"
#include "values.h"

namespace callgate::diff {
namespace {

using Patterns = std::vector<std::string>;

bool is_covered(const std::string& pattern, const Patterns& by) {
  return std::ranges::any_of(
      by, [&pattern](const std::string& other) { return policy::matches(other, pattern); });
}

/// Compares `resources`, `prompts` or `methods`.
class SectionComparison {
 public:
  SectionComparison(Comparison& comparison, policy::Section policy::File::* section, std::string key,
                    std::string_view kind)
      : comparison_(comparison), section_(section), key_(std::move(key)), kind_(kind) {}

  /// Returns whether it has found anything.
  bool compare_names() {
    const std::size_t before = comparison_.changes.size();
    for (const policy::File* file : comparison_.strict.enforced) {
      for (const std::string& denied : (file->*section_).deny) compare_denial(*file, denied);
      compare_listing(*file);
    }
    return comparison_.changes.size() > before;
  }

  void compare_reads() {
    if (std::ranges::any_of(comparison_.loose.enforced,
                            [this](const policy::File* file) { return listed_by(*file).empty(); }))
      return;
    Comparison::Subject subject{key_, calls_matching("*")};
    Formula admitted;
    std::set<std::string> signatures;
    for (const policy::File* file : comparison_.loose.enforced) {
      for (const policy::Condition& condition : (file->*section_).conditions) {
        const Formula holds = Formula::of(condition, policy::Use::requirement, *file);
        signatures.insert(holds.signature());
        admitted = std::move(admitted) & holds;
      }
    }
    subject.admitted = {&admitted};
    SideEffects given;
    for (const policy::File& file : comparison_.loose.policy.files) given.add(file, file.*section_);
    for (const policy::File& file : comparison_.strict.policy.files) {
      const policy::Section& section = file.*section_;
      for (const policy::Condition& condition : section.conditions) {
        const Formula fails = !Formula::of(condition, policy::Use::requirement, file);
        if (!file.shadow && !signatures.contains((!fails).signature()))
          comparison_.seek(
              Comparison::change_at(file, condition.place, key_ + ".conditions", condition.as_requirement()),
              subject, {&fails});
      }
      SideEffects kept;
      kept.add(file, section);
      comparison_.compare(kept, given, Comparison::change_at(file, section.place, key_, ""), subject,
                          [&given](const Call& /*call*/) { return given; });
    }
  }

 private:
  [[nodiscard]] Patterns listed_by(const policy::File& file) const {
    const auto& allow = (file.*section_).allow;
    if ((file.default_allow && kind_ == "method") ||
        (!allow && (file.default_allow || kind_ == "embedded_resource")))
      return {"*"};
    return allow.value_or(Patterns());
  }

  [[nodiscard]] bool is_denied(const std::string& pattern) const {
    return std::ranges::any_of(comparison_.loose.enforced, [&](const policy::File* file) {
      return is_covered(policy::loose_name(pattern), (file->*section_).deny);
    });
  }

  /// Calls whose names match the pattern, and that the looser policy may list.
  [[nodiscard]] std::vector<Call> calls_matching(const std::string& pattern) const {
    std::set<std::string> overlaps{pattern};
    for (const policy::File* file : comparison_.loose.enforced) {
      for (const std::string& listed : listed_by(*file))
        overlaps.insert(policy::overlap_of(pattern, listed).value_or(pattern));
    }
    std::vector<Call> calls;
    calls.reserve(overlaps.size());
    for (const std::string& overlap : overlaps)
      calls.push_back({kind_, overlap == "*" && key_ == "resources" ? "file:///x" : instance_of(overlap)});
    return calls;
  }

  void seek(const policy::File& file, const std::string& rule, const std::string& demand,
            const std::string& label, const std::vector<Call>& calls) {
    Formula admitted;
    for (const policy::File* other : comparison_.loose.enforced) {
      if (kind_ != "embedded_resource")
        admitted = std::move(admitted) &
                   Formula::of((other->*section_).conditions, policy::Use::requirement, *other);
    }
    const policy::Section& section = file.*section_;
    comparison_.seek(
        Comparison::change_at(file, section.is_present ? section.place : file.default_place, rule, demand),
        {label, calls, {&admitted}}, {});
  }

  void compare_denial(const policy::File& file, const std::string& denied) {
    // A URI is also denied as it reads without its query, so there only the starts tell patterns apart. MCP's
    // own methods need no listing.
    const auto start_of = [this](const std::string& pattern) {
      return policy::loose_name(key_ == "resources" ? pattern.substr(0, pattern.find_first_of(":*")) + "*"
                                                    : pattern);
    };
    const auto lists_none = [&](const policy::File* other) {
      return kind_ != "method" && std::ranges::none_of(listed_by(*other), [&](const std::string& listed) {
               return policy::overlap_of(start_of(listed), start_of(denied)).has_value();
             });
    };
    if (is_denied(denied) || std::ranges::any_of(comparison_.loose.enforced, lists_none)) return;
    seek(file, key_ + ".deny", "denies " + denied, denied, calls_matching(denied));
  }

  void compare_listing(const policy::File& file) {
    const Patterns listed = listed_by(file);
    std::optional<Patterns> fewest_extra;
    for (const policy::File* other : comparison_.loose.enforced) {
      Patterns extra = listed_by(*other);
      std::erase_if(extra, [&](const std::string& pattern) {
        return is_covered(pattern, listed) || is_denied(pattern);
      });
      if (!fewest_extra || extra.size() < fewest_extra->size()) fewest_extra = std::move(extra);
    }
    const std::string rule = (file.*section_).allow ? key_ + ".allow" : "default";
    for (const std::string& pattern :
         fewest_extra.value_or(is_covered("*", listed) ? Patterns() : Patterns{"*"})) {
      const std::string what = pattern == "*" ? "other " + key_ : pattern;
      seek(file, rule,
           kind_ == "embedded_resource" ? "withholds " + what + " from results" : "refuses " + what, pattern,
           calls_matching(pattern));
    }
    const auto restricts = [](const policy::File* each) { return each->resources.restricts(); };
    const auto lists_all = [this](const policy::File* each) { return is_covered("*", listed_by(*each)); };
    const auto& others = comparison_.loose.enforced;
    if (kind_ == "resource" && restricts(&file) && lists_all(&file) &&
        std::ranges::none_of(others, restricts) && std::ranges::all_of(others, lists_all))
      seek(file, key_, "refuses a URI that can be read in two ways", "*", {{kind_, "file:///x/../y"}});
  }

  Comparison& comparison_;
  policy::Section policy::File::* section_;
  std::string key_;
  std::string_view kind_;
};

}  // namespace

void compare_sections(Comparison& comparison) {
  using policy::File;
  SectionComparison resources(comparison, &File::resources, "resources", "resource");
  if (!resources.compare_names())
    SectionComparison(comparison, &File::resources, "resources", "embedded_resource").compare_names();
  resources.compare_reads();
  SectionComparison prompts(comparison, &File::prompts, "prompts", "prompt");
  prompts.compare_names();
  prompts.compare_reads();
  SectionComparison(comparison, &File::methods, "methods", "method").compare_names();
}

}  // namespace callgate::diff
