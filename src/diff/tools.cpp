#include <fmt/format.h>

#include <algorithm>

#include "callgate/policy/listing.h"
#include "callgate/policy/pattern.h"
#include "rules.h"
#include "values.h"

namespace callgate::diff {
namespace {

using policy::File;

std::vector<std::string> names_in(const policy::NameIndex& index) {
  std::vector<std::string> names;
  names.reserve(index.size());
  for (std::size_t i = 0; i < index.size(); ++i) names.push_back(index.name(i));
  return names;
}

bool has_name(const policy::NameIndex& index, const std::string& name) {
  return index.exact(name) || std::ranges::any_of(index.patterns(name), [&](std::size_t number) {
           return index.name(number) == name;
         });
}

/// Names that no policy spells out, and that match all of some patterns.
struct Region {
  std::vector<std::string> patterns;
  /// It has only names of the region, though not all of them.
  std::string overlap;

  [[nodiscard]] bool lies_within(const policy::NameIndex& index) const {
    return std::ranges::any_of(patterns,
                               [&index](const std::string& each) { return !index.patterns(each).empty(); });
  }
};

/// Each name that a policy spells out is compared by itself. For all others, each of the stricter policy's
/// patterns is compared with those of the looser one that are sure to apply as well.
class ToolComparison {
 public:
  explicit ToolComparison(Comparison& comparison)
      : comparison_(comparison), strict_(comparison.strict), loose_(comparison.loose), rules_(comparison) {}

  void run() {
    if (judge_method(loose_.enforced, "tools/call")) return;
    std::set<std::string> names;
    for (const Side* side : {&strict_, &loose_}) {
      for (const File& file : side->policy.files) add_plain_names(file, names);
    }
    for (const std::string& name : names) compare_name(name);
    for (const File& file : strict_.policy.files) compare_patterns(file);
    for (const File* file : strict_.enforced) compare_look_alikes(*file);
    rules_.compare_sharing();
  }

 private:
  static constexpr std::size_t kMostRegions = 10'000;

  static void add_plain_names(const File& file, std::set<std::string>& names) {
    for (const auto* index : {&file.listed, &file.hidden})
      std::ranges::copy_if(names_in(*index), std::inserter(names, names.end()),
                           [](const std::string& name) { return !policy::is_pattern(name); });
    if (!file.pins) return;
    for (const auto& [name, pin] : file.pins->tools) names.insert(name);
  }

  static policy::Listing listing_of(const File& file, const std::string& tool) {
    return check_listing_for_any_role(file, entries_for(file, tool), tool);
  }

  void compare_name(const std::string& name) {
    if (std::ranges::any_of(loose_.enforced, [&name](const File* file) {
          return listing_of(*file, name).refused.has_value();
        }))
      return;
    const Entries given = entries_of(loose_.policy, name);
    Comparison::Subject subject = subject_of(name, {name}, given, loose_);
    subject.admitted.push_back(&loose_.name_is(name));
    for (const File* file : strict_.enforced) {
      policy::Listing listing = listing_of(*file, name);
      if (judge_method(std::array{file}, "tools/call"))
        listing = {policy::Code::denied, "methods.deny", file->methods.place};
      if (!listing.refused) continue;
      const char* verb = listing.refused == policy::Code::hidden ? "hides" : "refuses";
      if (comparison_.seek(
              Comparison::change_at(*file, listing.place, listing.rule, fmt::format("{} {}", verb, name)),
              subject, {}))
        unlisted_.insert(name);
      return;
    }
    compare_pins(name, subject);
    rules_.compare(entries_of(strict_.policy, name), given, subject);
  }

  void compare_pins(const std::string& name, Comparison::Subject subject) {
    const auto pin_in = [&name](const File* file) {
      return file->pins ? file->pins->tools.at(name).hash : "";
    };
    const auto pinning =
        std::ranges::find_if(loose_.enforced, [](const File* file) { return file->pins.has_value(); });
    subject.starts.front().definition = {.hash =
                                             pinning != loose_.enforced.end() ? pin_in(*pinning) : "another"};
    for (const File* file : strict_.enforced) {
      if (file->pins && std::ranges::count(loose_.enforced, pin_in(file), pin_in) == 0)
        comparison_.seek(
            Comparison::change_at(*file, file->pins_place, "pins", "pins the definition of " + name), subject,
            {});
    }
  }

  /// The parts of a pattern that the looser policy may list. Too many are taken as the whole, of which less
  /// is then known.
  [[nodiscard]] std::vector<Region> regions_of(const std::string& pattern) const {
    std::vector<Region> regions{{{pattern}, pattern}};
    for (const File* file : loose_.enforced) {
      if (file->pins) return {};
      if (file->default_allow || !file->listed.patterns(pattern).empty()) continue;
      std::vector<Region> narrower;
      for (const policy::ToolEntry& entry : file->entries) {
        for (auto region = regions.begin(); region != regions.end() && policy::is_pattern(entry.name);
             ++region) {
          const auto overlap = policy::overlap_of(region->overlap, entry.name);
          if (overlap) narrower.emplace_back(region->patterns, *overlap).patterns.push_back(entry.name);
        }
      }
      if (narrower.size() <= kMostRegions) regions = std::move(narrower);
    }
    std::erase_if(regions, [this](const Region& region) {
      return std::ranges::any_of(loose_.enforced,
                                 [&region](const File* file) { return region.lies_within(file->hidden); });
    });
    return regions;
  }

  [[nodiscard]] Entries entries_over(const Region& region) const {
    Entries all;
    for (const std::string& pattern : region.patterns) {
      for (const auto& each : entries_of(loose_.policy, pattern)) {
        if (std::ranges::count(all, each) == 0) all.push_back(each);
      }
    }
    return all;
  }

  Comparison::Subject subject_for(const Region& region, const Entries& given) {
    std::string twice = region.overlap;
    for (auto star = twice.find('*'); star != std::string::npos; star = twice.find('*', star + 2))
      twice.insert(star, "q");
    return subject_of(region.overlap, {instance_of(region.overlap), instance_of(twice)}, given, loose_);
  }

  /// `spared` has the patterns whose names are not refused after all.
  void seek_any_call(const std::string& pattern, const File& file, document::Place place,
                     const std::string& rule, const policy::NameIndex& spared = {}) {
    for (const Region& region : regions_of(pattern)) {
      if (region.lies_within(spared)) continue;
      const std::string what = region.overlap == "*" ? "other tools" : region.overlap;
      const Change change =
          Comparison::change_at(file, place, rule, (rule == "hide" ? "hides " : "refuses ") + what);
      if (comparison_.seek(change, subject_for(region, entries_over(region)), {})) unlisted_.insert(pattern);
    }
  }

  void compare_patterns(const File& file) {
    for (const auto* entries : {&file.entries, &file.for_all_tools}) {
      for (const policy::ToolEntry& entry : *entries) {
        for (const Region& region :
             policy::is_pattern(entry.name) ? regions_of(entry.name) : std::vector<Region>()) {
          const Entries given = entries_over(region);
          rules_.compare({{&file, &entry}}, given, subject_for(region, given));
        }
      }
    }
    if (file.shadow) return;
    for (std::size_t i = 0; i < file.hidden.size(); ++i) {
      if (policy::is_pattern(file.hidden.name(i)))
        seek_any_call(file.hidden.name(i), file, file.hidden_places[i], "hide");
    }
    if (judge_method(std::array{&file}, "tools/call"))
      seek_any_call("*", file, file.methods.place, "methods.deny");
    if (file.pins) seek_any_call("*", file, file.pins_place, "pins");
    if (!file.default_allow) seek_any_call("*", file, file.default_place, "default", file.listed);
  }

  /// A name that meets an entry only when case or white space is ignored is refused, until that entry is
  /// gone.
  void compare_look_alikes(const File& file) {
    for (const auto* index : {&file.listed, &file.hidden}) {
      for (std::size_t i = 0; i < index->size(); ++i) {
        const std::string& name = index->name(i);
        const auto is_kept_by = [&name](const File* other) {
          return has_name(other->listed, name) || has_name(other->hidden, name) ||
                 !other->hidden.patterns(name).empty() || other->pins;
        };
        if (unlisted_.contains(name) || unlisted_.contains("*") ||
            std::ranges::any_of(loose_.enforced, is_kept_by))
          continue;
        seek_look_alike(
            name, Comparison::change_at(
                      file, index == &file.listed ? file.entries[i].place : file.hidden_places[i], "default",
                      "refuses names that differ from " + name + " only in case or white space"));
      }
    }
  }

  void seek_look_alike(const std::string& name, Change change) {
    std::vector<std::string> overlaps{name};
    for (const File* file : loose_.enforced) {
      if (file->default_allow) continue;
      const std::size_t before = overlaps.size();
      for (const std::string& pattern : names_in(file->listed)) {
        if (policy::is_pattern(pattern) && !policy::matches(name, pattern) &&
            policy::overlap_of(policy::loose_name(name), policy::loose_name(pattern)))
          overlaps.push_back(policy::overlap_of(name, pattern).value_or(pattern));
      }
      if (overlaps.size() == before) return;
    }
    for (const std::string& overlap : overlaps) {
      const std::string plain = instance_of(overlap);
      std::vector<std::string> variants{in_capitals(plain), text::lower(plain), plain + " ", " " + plain};
      for (std::size_t i = 0; i < plain.size(); ++i)
        variants.emplace_back(plain).replace(i, 1, in_capitals({plain[i]}));
      for (const std::string& variant : variants) {
        const auto is_refused_by = [&variant](const File* file) {
          return listing_of(*file, variant).refused.has_value();
        };
        if (std::ranges::any_of(loose_.enforced, is_refused_by) ||
            std::ranges::none_of(strict_.enforced, is_refused_by))
          continue;
        const Comparison::Subject subject =
            subject_of(name, {variant}, entries_of(loose_.policy, variant), loose_);
        if (!may_hold(subject.admitted)) continue;
        comparison_.seek(change, subject, {});
        return;
      }
    }
    comparison_.seek(std::move(change), subject_of(name, {}, entries_of(loose_.policy, "*"), loose_), {});
  }

  Comparison& comparison_;
  Side& strict_;
  Side& loose_;
  RuleComparison rules_;
  /// Names and patterns that only the stricter policy keeps from being listed.
  std::set<std::string> unlisted_;
};

}  // namespace

void compare_tools(Comparison& comparison) {
  ToolComparison(comparison).run();
}

}  // namespace callgate::diff
