#include <fmt/format.h>

#include <algorithm>

#include "callgate/diff/diff.h"
#include "callgate/document/editor.h"
#include "callgate/json/writer.h"
#include "callgate/policy/pattern.h"
#include "callgate/policy/treatment.h"
#include "tool_usage.h"

namespace callgate::insight {
namespace {

using document::Editor;

/// Makes only edits that take something away, or that list what the policy lists already.
class Tightener {
 public:
  Tightener(const policy::Revision& revision, const Usage& usage)
      : policy_(*revision.policy),
        file_(policy_.files.front()),
        usage_(usage),
        editor_(file_.path, revision.text, SIZE_MAX) {}

  std::string run() && {
    std::vector<std::string> used;
    for (const auto& [name, usage] : usage_.tools) {
      const auto treatment = policy::Treatment::of(policy_, name);
      // In shadow mode, tools have run that the policy does not list.
      if (!usage.is_real() || treatment.has(policy::Treatment::Effect::hidden) ||
          treatment.has(policy::Treatment::Effect::not_listed))
        continue;
      used.push_back(name);
      add_rules(name, usage.rules());
    }
    hide_unused(used);
    if (file_.default_allow) {
      set({}, "default", R"("deny")");
      list("resources", file_.resources, usage_.resources);
      list("prompts", file_.prompts, usage_.prompts);
      list("methods", file_.methods, usage_.methods);
    }
    return editor_.text();
  }

 private:
  using Trail = Editor::Trail;

  /// It keeps the file's own spelling of the key.
  void set(const Trail& map, const std::string& keyword, std::string_view value) {
    const auto old = editor_.find(map, keyword);
    editor_.set(map, old ? std::string(editor_.at(map).entries.at(old->back()).key) : keyword, value);
  }

  void add_rules(const std::string& tool, const std::vector<std::string>& rules) {
    const std::string list = "[" + text::join(rules, ",") + "]";
    const std::string whole = json::Members().raw("rules", list).object();
    const auto tools = editor_.find({}, "tools");
    const auto entry = tools ? editor_.find(*tools, tool, false) : std::nullopt;
    if (!tools) {
      editor_.set({}, "tools", json::Members().named(tool, whole).object());
    } else if (!entry) {
      editor_.set(*tools, tool, whole);
    } else if (const auto own = editor_.find(*entry, "rules")) {
      // What follows an allowlist's last rule would change what that means.
      const bool has_allowlist = file_.entries.at(*file_.listed.exact(tool)).allowlist_ends.has_value();
      std::size_t place = has_allowlist ? 0 : editor_.at(*own).items.size();
      for (const std::string& rule : rules) editor_.insert(*own, place++, rule);
    } else {
      editor_.set(*entry, "rules", list);
    }
  }

  /// Their rules stay, so that to have one back it is enough to take it out of `hide`.
  void hide_unused(const std::vector<std::string>& used) {
    std::vector<std::string> unused;
    for (const policy::ToolEntry& entry : file_.entries) {
      const auto is_of_entry = [&entry](const std::string& tool) {
        return policy::matches(entry.name, tool);
      };
      const auto treatment = policy::Treatment::of(policy_, entry.name);
      if (std::ranges::none_of(used, is_of_entry) && !treatment.has(policy::Treatment::Effect::hidden) &&
          !treatment.has(policy::Treatment::Effect::denied))
        unused.push_back(entry.name);
    }
    const auto hide = editor_.find({}, "hide");
    if (hide && editor_.at(*hide).is(document::Node::Kind::list)) {
      for (const std::string& name : unused)
        editor_.insert(*hide, editor_.at(*hide).items.size(), json::quote(name));
    } else if (!unused.empty()) {
      if (hide && editor_.at(*hide).is(document::Node::Kind::scalar))
        unused.insert(unused.begin(), editor_.at(*hide).text);
      set({}, "hide", json::list(unused, json::quote));
    }
  }

  /// What `default: allow` has let through is now listed.
  void list(const std::string& key, const policy::Section& section, const Usage::Counts& counts) {
    if (counts.empty() || section.allow) return;
    const std::string names = json::list(counts, [](const auto& each) { return json::quote(each.first); });
    if (const auto own = editor_.find({}, key)) {
      editor_.set(*own, "allow", names);
    } else {
      editor_.set({}, key, json::Members().raw("allow", names).object());
    }
  }

  const policy::Policy& policy_;
  const policy::File& file_;
  const Usage& usage_;
  Editor editor_;
};

}  // namespace

std::string tighten(const policy::Revision& revision, const policy::Loading& loading, const Usage& usage) {
  const std::string& path = revision.policy->files.front().path;
  try {
    std::string text = Tightener(revision, usage).run();
    const auto loaded = policy::load(path, text, loading);
    if (!loaded.policy)
      throw std::runtime_error(
          std::ranges::find(loaded.diagnostics, document::Severity::mistake, &document::Diagnostic::severity)
              ->message);
    const auto changes = diff::Diff::of(*revision.policy, *loaded.policy);
    if (!changes.wider.empty()) throw std::runtime_error(changes.wider.front().rule + " would be lost");
    return text;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "{} cannot be tightened in place, as {}; learn a new file, and `include` it", path, error.what()));
  }
}

}  // namespace callgate::insight
