#include "formula.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/json/spans.h"

namespace callgate::diff {
namespace {

using policy::Path;

/// Two counters hold the same only if the same calls add the same to them.
std::string charges_to(const policy::Counter& counter, const policy::File& file) {
  std::vector<std::string> charges;
  for_each_rule(file, [&](const policy::ToolEntry& /*entry*/, const policy::Rule& rule) {
    const auto limit = std::ranges::find(rule.limits, &counter, &policy::Limit::counter);
    if (limit == rule.limits.end()) return;
    std::string& charge = charges.emplace_back(fmt::format(
        "{} {} {}", limit->increment_text(), limit->count_errors, rule.action == policy::Action::allowlist));
    for (const policy::Condition& condition : rule.guard) charge += condition.signature();
  });
  std::ranges::sort(charges);
  return counter.identity + text::join(charges, "\n");
}

std::string variable_for(const policy::Condition& condition, const Path& path, const policy::File& file) {
  if (path.root < Path::Root::hour) return path.text;
  return fmt::format("{} {} {}", path.text, file.zone.name(),
                     condition.counter != nullptr ? charges_to(*condition.counter, file) : "");
}

Formula joined(Formula::Kind kind, Formula one, Formula other) {
  Formula both{kind};
  for (Formula* each : {&one, &other}) {
    if (each->kind == kind) {
      std::ranges::move(each->parts, std::back_inserter(both.parts));
    } else {
      both.parts.push_back(std::move(*each));
    }
  }
  return both.parts.size() == 1 ? Formula(std::move(both.parts.front())) : both;
}

}  // namespace

Formula operator&(Formula one, Formula other) {
  return joined(Formula::Kind::all, std::move(one), std::move(other));
}

Formula operator|(Formula one, Formula other) {
  return joined(Formula::Kind::any, std::move(one), std::move(other));
}

Formula Formula::of(const policy::Condition& condition, policy::Use use, const policy::File& file) {
  Formula unsettled;
  Formula is_present{Kind::any};
  for (const Path& path : condition.paths) {
    Formula part{Kind::atom,
                 {},
                 {Atom::Kind::passes, &condition, use, &path, &file, variable_for(condition, path, file)}};
    unsettled = std::move(unsettled) & part;
    part.atom.kind = Atom::Kind::present;
    is_present = std::move(is_present) | std::move(part);
  }
  if (is_settled_by_absence(condition, use)) unsettled = std::move(unsettled) & std::move(is_present);
  return use == policy::Use::requirement ? unsettled : !unsettled;
}

Formula Formula::of(const std::vector<policy::Condition>& conditions, policy::Use use,
                    const policy::File& file) {
  Formula all;
  for (const policy::Condition& condition : conditions) all = std::move(all) & of(condition, use, file);
  return all;
}

Formula Formula::operator!() const {
  Formula opposite{kind, {}, atom};
  if (kind == Kind::atom) {
    // Each kind stands beside its opposite.
    opposite.atom.kind = static_cast<Atom::Kind>(static_cast<unsigned>(atom.kind) ^ 1U);
  } else {
    opposite.kind = kind == Kind::all ? Kind::any : Kind::all;
  }
  for (const Formula& part : parts) opposite.parts.push_back(!part);
  return opposite;
}

std::string Formula::signature() const {
  if (kind == Kind::atom)
    return fmt::format("{}{}{}{}", static_cast<int>(atom.kind), static_cast<int>(atom.use),
                       json::quote(atom.variable), atom.condition->signature());
  std::string text = kind == Kind::all ? "all(" : "any(";
  for (const Formula& part : parts) text += part.signature();
  return text + ")";
}

}  // namespace callgate::diff
