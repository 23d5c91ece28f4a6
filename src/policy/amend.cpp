#include "callgate/policy/amend.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "callgate/base/unicode.h"
#include "callgate/document/editor.h"
#include "callgate/json/spans.h"
#include "callgate/policy/treatment.h"

namespace callgate::policy {
namespace {

using document::Editor;
using Trail = Editor::Trail;

Trail operator/(Trail trail, std::size_t number) {
  trail.push_back(number);
  return trail;
}

/// The edits, by the names of the policy language.
class Amender {
 public:
  Amender(Editor& editor, const std::string& tool) : editor_(editor), tool_(tool) {}

  void unhide() {
    if (const auto hide = find({}, "hide")) {
      remove_items(*hide, [this](const Trail& item) { return editor_.at(item).text == tool_; });
    }
    if (const auto hide = find({}, "hide"); hide && editor_.at(*hide).text == tool_) remove({}, "hide");
    if (const auto own = entry()) remove(*own, "hide");
  }

  /// Takes out the tool's own rules with this action that have no guard.
  void remove_action(std::string_view action) {
    const auto own = entry();
    if (!own) return;
    if (const auto rules = find(*own, "rules")) {
      const std::size_t otherwise =
          action == "deny" && has_allowlist(*own) ? editor_.at(*rules).items.size() - 1 : SIZE_MAX;
      for (std::size_t i = editor_.at(*rules).items.size(); i-- > 0;) {
        if (i != otherwise && always(*rules / i, action) && strip(*rules / i)) editor_.remove(*rules, i);
      }
      if (editor_.at(*rules).items.empty()) remove(*own, "rules");
    }
    if (const auto denials = action == "deny" ? find(*own, "deny_if") : std::nullopt)
      remove_items(*denials, [this](const Trail& item) { return is_empty(item, "conditions"); });
    if (always(*own, action)) strip_in_place(*own);
  }

  void list() {
    if (!entry()) add_entry("{}");
  }

  /// `value` is JSON.
  void add_rule(const std::string& key, const std::string& value) {
    const std::string rule = fmt::format(R"({{"{}":{}}})", key, value);
    const auto own = entry();
    if (!own) {
      add_entry(rule);
    } else if (!has_any(*own, {"action", "when", "conditions", "rate_limit", "state", "validate"})) {
      editor_.set(*own, key, value);
    } else if (const auto rules = find(*own, "rules")) {
      // What follows an allowlist's last rule would change what that means.
      editor_.insert(*rules, has_allowlist(*own) ? 0 : editor_.at(*rules).items.size(), rule);
    } else if (value == R"("deny")") {
      add_item(*own, "deny_if", R"({"conditions":[]})");
    } else {
      add_item(*own, "rules", rule);
    }
  }

  void set_limit(const std::string& limit) {
    std::vector<Trail> rules;
    if (const auto own = entry()) {
      rules.push_back(*own);
      const auto list = find(*own, "rules");
      for (std::size_t i = 0; list && i < editor_.at(*list).items.size(); ++i) rules.push_back(*list / i);
    }
    for (const Trail& rule : rules) {
      if (const auto old = find(rule, "rate_limit"); old && is_unguarded(rule)) {
        editor_.set(rule, std::string(editor_.at(rule).entries.at(old->back()).key), json::quote(limit));
        return;
      }
    }
    add_rule("rate_limit", json::quote(limit));
  }

 private:
  using Keywords = std::initializer_list<std::string_view>;

  [[nodiscard]] std::optional<Trail> find(const Trail& map, std::string_view key) const {
    return editor_.find(map, key);
  }

  [[nodiscard]] std::optional<Trail> entry() const {
    const auto tools = find({}, "tools");
    return tools ? editor_.find(*tools, tool_, false) : std::nullopt;
  }

  [[nodiscard]] bool has_any(const Trail& map, Keywords keys) const {
    return std::ranges::any_of(keys, [&](std::string_view key) { return find(map, key).has_value(); });
  }

  [[nodiscard]] bool is_empty(const Trail& map, std::string_view key) const {
    const auto found = find(map, key);
    return !found || (editor_.at(*found).items.empty() && editor_.at(*found).entries.empty());
  }

  [[nodiscard]] bool does(const Trail& rule, std::string_view action) const {
    const auto found = find(rule, "action");
    return found && text::iequals(text::trim(editor_.at(*found).text), action);
  }

  [[nodiscard]] bool is_unguarded(const Trail& rule) const {
    return is_empty(rule, "when") &&
           (is_empty(rule, "conditions") || !(does(rule, "deny") || does(rule, "require_approval")));
  }

  [[nodiscard]] bool always(const Trail& rule, std::string_view action) const {
    return does(rule, action) && is_unguarded(rule);
  }

  [[nodiscard]] bool has_allowlist(const Trail& own) const {
    const auto allows = [this](const Trail& rule) { return does(rule, "allow") && find(rule, "when"); };
    const auto rules = find(own, "rules");
    for (std::size_t i = 0; rules && i < editor_.at(*rules).items.size(); ++i) {
      if (allows(*rules / i)) return true;
    }
    return allows(own);
  }

  [[nodiscard]] bool does_more(const Trail& rule) const {
    return has_any(rule, {"rate_limit", "state", "validate", "charge"});
  }

  /// True if the rule has nothing but its action, and so can go whole.
  bool strip(const Trail& rule) {
    if (!does_more(rule)) return true;
    strip_in_place(rule);
    return false;
  }

  void strip_in_place(const Trail& rule) {
    if (!does_more(rule)) {
      for (const auto* key : {"name", "reason", "on_deny"}) remove(rule, key);
    }
    for (const auto* key : {"approval_timeout", "approvers", "ask", "action"}) remove(rule, key);
  }

  void remove(const Trail& map, std::string_view key) {
    if (const auto found = find(map, key)) editor_.remove(map, found->back());
  }

  /// The list itself goes with its last item.
  template <typename Test>
  void remove_items(const Trail& list, const Test& is_meant) {
    for (std::size_t i = editor_.at(list).items.size(); i-- > 0;) {
      if (!is_meant(list / i)) continue;
      if (editor_.at(list).items.size() > 1) {
        editor_.remove(list, i);
      } else {
        editor_.remove({list.begin(), list.end() - 1}, list.back());
      }
    }
  }

  void add_item(const Trail& map, const std::string& key, const std::string& item) {
    if (const auto list = find(map, key)) {
      editor_.insert(*list, editor_.at(*list).items.size(), item);
    } else {
      editor_.set(map, key, "[" + item + "]");
    }
  }

  void add_entry(const std::string& value) {
    if (const auto tools = find({}, "tools")) {
      editor_.set(*tools, tool_, value);
    } else {
      editor_.set({}, "tools", fmt::format("{{{}:{}}}", json::quote(tool_), value));
    }
  }

  Editor& editor_;
  const std::string& tool_;
};

void edit(Amender& amender, const Amendment& amendment, const Treatment& before) {
  using Kind = Amendment::Kind;
  if (amendment.kind == Kind::deny) {
    if (before.has(Treatment::Effect::denied) || before.has(Treatment::Effect::hidden)) return;
    amender.add_rule("action", R"("deny")");
    return;
  }
  amender.unhide();
  amender.remove_action("deny");
  if (amendment.kind == Kind::allow) {
    amender.remove_action("require_approval");
  } else if (amendment.kind == Kind::limit && amendment.replaces) {
    amender.set_limit(amendment.limit);
  } else if (amendment.kind == Kind::limit) {
    amender.add_rule("rate_limit", json::quote(amendment.limit));
  }
}

}  // namespace

Revision amend(Revision revision, const Amendment& amendment, const Loading& loading) {
  using Kind = Amendment::Kind;
  const std::string& tool = amendment.tool;
  if (text::trim_blanks(tool).empty() || text::contains(tool, "*"))
    throw std::runtime_error(
        "a policy cannot name this tool alone, as its name is blank or has a *; leave it unlisted");
  const std::string file = revision.policy->files.front().path;
  Editor editor(file, revision.text);
  Treatment treatment = Treatment::of(*revision.policy, tool);
  const auto reload = [&] {
    if (editor.text() == revision.text) return;
    const Loaded loaded = load(file, editor.text(), loading);
    for (const document::Diagnostic& each : loaded.diagnostics) {
      if (each.severity == document::Severity::mistake)
        throw std::runtime_error("that would be a mistake: " + each.message);
    }
    revision = {editor.text(), loaded.policy};
    treatment = Treatment::of(*revision.policy, tool);
  };

  Amender amender(editor, tool);
  try {
    edit(amender, amendment, treatment);
    reload();
    if (amendment.kind == Kind::approve && treatment.first_that(Step::Effect::asks) == nullptr)
      amender.add_rule("action", R"("require_approval")");
    if (amendment.kind == Kind::allow && treatment.has(Treatment::Effect::not_listed)) amender.list();
    reload();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("the entry of {} must be edited by hand, as {}", text::quote(tool), error.what()));
  }
  const Step* obstacle = amendment.kind == Kind::deny ? nullptr : treatment.first_that(Step::Effect::refuses);
  if (obstacle == nullptr && amendment.kind == Kind::allow)
    obstacle = treatment.first_that(Step::Effect::asks);
  if (obstacle != nullptr)
    throw std::runtime_error(
        fmt::format("{} is governed by {} at {} ({}), which is not its own; edit that by hand",
                    text::quote(tool), obstacle->rule, obstacle->where(), obstacle->why));
  return revision;
}

}  // namespace callgate::policy
