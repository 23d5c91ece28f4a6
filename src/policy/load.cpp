#include "callgate/policy/load.h"

#include <algorithm>
#include <filesystem>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "loader.h"

namespace callgate::policy {
namespace {

namespace fs = std::filesystem;

bool has_only_budgets(const Node& root) {
  const auto is_among = [](std::initializer_list<std::string_view> keys) {
    return [keys](const document::Entry& entry) { return text::is_among(text::lower(entry.key), keys); };
  };
  return std::ranges::any_of(root.entries, is_among({"budgets"})) &&
         std::ranges::all_of(root.entries,
                             is_among({"budgets", "timezone", "description", "version", "$schema"}));
}

void read_settings(const Fields& fields, const Node& root, bool is_included, File& file, Report& report) {
  if (const Node* version = fields.find("version"); version != nullptr && version->text != "1.0") {
    read_keyword(*version, "`version`", Keys{"1"}, report);
  }
  if (const Node* description = fields.find("description");
      description != nullptr && !description->is(Node::Kind::null)) {
    read_text(*description, "`description`", report);
  }
  file.default_place = root.place;
  if (const auto* given = fields.entry("default")) {
    file.default_place = given->place;
    file.default_allow = read_keyword(*given->value, "`default`", Keys{"allow", "deny"}, report) == 0;
  } else if (is_included && has_only_budgets(root)) {
    file.default_allow = true;
  } else if (report.mistakes() == 0) {
    report.warning(root.place,
                   "`default` is omitted, so what is not listed is refused; write `default: deny` or "
                   "`default: allow`");
  }
  if (const Node* name = fields.find("timezone")) {
    const auto zone = TimeZone::find(std::string(text::trim(name->text)));
    if (!zone) {
      report.mistake(name->place,
                     "`timezone` cannot be {}; give a name such as Europe/Berlin, "
                     "with its capitals, and check that tzdata is installed",
                     describe(*name));
    }
    file.zone = zone.value_or(TimeZone());
  }
}

void read_tools(const Fields& fields, Loader& loader) {
  File& file = loader.file;
  Report& report = loader.report;
  if (const Node* hide = fields.find("hide")) {
    for (const Node* item : read_one_or_more(*hide, "`hide`", report)) {
      auto name = read_text(*item, "an item of `hide`", report);
      if (!name) continue;
      check_tool_name(*name, item->place, report);
      file.hidden.add(std::move(*name));
      file.hidden_places.push_back(item->place);
    }
  }
  if (const Node* tools = fields.find("tools")) {
    if (!tools->is(Node::Kind::map) && !tools->is(Node::Kind::null)) {
      report.mistake(tools->place, "`tools` must be a map of names, as in `tools: {search: {}}`");
    }
    for (const auto& entry : tools->entries) {
      check_tool_name(entry.key, entry.place, report);
      if (entry.key != "*") file.listed.add(entry.key);
      (entry.key == "*" ? file.for_all_tools : file.entries).push_back(read_tool(entry, entry.key, loader));
    }
  }
  if (const auto* all = fields.entry("all_tools")) file.for_all_tools.push_back(read_tool(*all, "*", loader));
  for_each_rule(file, [&file](const ToolEntry& /*entry*/, Rule& rule) { rule.file = &file; });
  link_counters(loader);
}

std::string hash_listing(const Policy& policy) {
  std::string all;
  for (const File& file : policy.files) {
    if (file.shadow) continue;
    std::vector<std::string> facts{file.default_allow ? "allow" : "deny"};
    if (file.pins) facts.push_back("pins" + file.pins->text());
    for (std::size_t i = 0; i < file.hidden.size(); ++i)
      facts.push_back("hide" + json::quote(file.hidden.name(i)));
    for (const auto* entries : {&file.entries, &file.for_all_tools}) {
      for (const ToolEntry& entry : *entries) {
        if (entry.name != "*") facts.push_back("list" + json::quote(entry.name));
        if (!entry.redact.empty()) facts.push_back("redact" + json::quote(entry.name));
        for (const std::string& role : entry.roles)
          facts.push_back("role" + json::quote(entry.name) + json::quote(role));
      }
    }
    std::ranges::sort(facts);
    all += text::join(facts, "");
  }
  return crypto::sha256(all);
}

bool has_guards(const File& file) {
  return file.resources.is_present || file.prompts.is_present || file.methods.is_present || file.pins ||
         file.checks_schemas || !file.every_redaction.empty() || file.leaves_marks;
}

/// Reads a file and, depth first, those that it includes.
class Includer {
 public:
  Includer(Policy& policy, const Loading& loading) : policy_(policy), loading_(loading) {}

  std::vector<document::Diagnostic> diagnostics;
  bool is_valid = true;

  /// `relative` leads from the first file's folder to this file, so it is the same on every machine.
  void read(const std::string& path, const fs::path& relative, std::string_view bytes) {
    static const Keys kKeys{"version", "description", "default",   "timezone", "include",   "hide",
                            "tools",   "all_tools",   "$schema",   "mode",     "resources", "prompts",
                            "methods", "pins",        "marks_ttl", "budgets"};
    Report report(path);
    add_to_hash(bytes);
    const auto earlier = static_cast<std::ptrdiff_t>(diagnostics.size());
    seen_.push_back(relative);
    open_.push_back(relative);
    if (const auto root = document::parse(bytes, report)) {
      File& file = policy_.files.emplace_back();
      file.path = path;
      const std::string& owner = loading_.owner;
      file.is_of_grant = !owner.empty();
      Loader loader{file, report, budgets_,
                    open_.size() == 1 ? owner : (owner.empty() ? "" : owner + " ") + relative.string()};
      loader.room_for_regexes = loading_.largest_regexes;
      loader.follow_links = loading_.follow_links;
      const Fields fields(*root, "the policy", kKeys, report);
      file.shadow = loading_.all_in_shadow;
      read_sections(fields, loader);
      if (const Node* pins = fields.find("pins")) read_pins(*pins, file, report);
      read_settings(fields, *root, open_.size() > 1, file, report);
      if (const Node* budgets = fields.find("budgets")) read_budgets(*budgets, shared_name(path), loader);
      if (const Node* list = fields.find("include")) {
        for (const Node* item : read_one_or_more(*list, "`include`", report)) include(*item, report);
      }
      read_tools(fields, loader);
    }
    open_.pop_back();
    is_valid = is_valid && report.mistakes() == 0;
    const auto own = report.diagnostics();
    diagnostics.insert(diagnostics.begin() + earlier, own.begin(), own.end());
  }

 private:
  /// Links are not followed, since a release's folder or a mounted config has a new target each time.
  [[nodiscard]] std::string shared_name(const fs::path& path) const {
    const std::string& owner = loading_.owner;
    if (!loading_.config_folder.empty())
      return fs::absolute(path).lexically_normal().lexically_relative(loading_.config_folder);
    if (!owner.empty()) return owner + " " + path.filename().string();
    return open_.size() == 1 ? fs::path() : path.filename();
  }

  void add_to_hash(std::string_view bytes) {
    policy_.hash = crypto::to_hex(crypto::sha256(policy_.hash + std::string(bytes)).substr(0, 16));
  }

  std::string read_other(const std::string& path) {
    return loading_.read_included(policy_.other_paths.emplace_back(path));
  }

  void read_pins(const Node& node, File& file, Report& report) {
    const auto name = read_text(node, "`pins`", report);
    if (!name) return;
    const std::string path = fs::path(report.file()).parent_path() / *name;
    file.pins_place = node.place;
    try {
      if (!loading_.read_included) throw std::runtime_error("no other file can be read here");
      const std::string bytes = read_other(path);
      add_to_hash(bytes);
      file.pins = Pins::parse(path, bytes);
    } catch (const std::runtime_error& error) {
      report.mistake(node.place, "{}; `pins` names, relative to this file, what `callgate pin` has written",
                     error.what());
    }
  }

  void include(const Node& item, Report& report) {
    const auto name = read_text(item, "an item of `include`", report);
    if (!name) return;
    // A `..` stays, since after a link it does not lead back, and two files could be taken for one.
    fs::path relative;
    for (const fs::path& part : open_.back().parent_path() / *name) {
      if (part != ".") relative /= part;
    }
    const std::string path = fs::path(report.file()).parent_path() / *name;
    if (std::ranges::find(open_, relative) != open_.end()) {
      report.mistake(item.place, "{} includes this file in turn; remove one of the two `include`s",
                     text::quote(*name));
    } else if (std::ranges::find(seen_, relative) != seen_.end()) {
      return;
    } else if (seen_.size() == kMostFiles || !loading_.read_included) {
      report.mistake(item.place,
                     "a policy may have at most {} files; merge some, and check that none includes itself",
                     loading_.read_included ? kMostFiles : 1);
    } else {
      try {
        read(path, relative, read_other(path));
      } catch (const std::runtime_error& error) {
        report.mistake(item.place, "{}; `include` is relative to the file that names it", error.what());
      }
    }
  }

  Policy& policy_;
  const Loading& loading_;
  Budgets budgets_;
  std::vector<fs::path> seen_;
  std::vector<fs::path> open_;
};

}  // namespace

Loaded load(const std::string& file, std::string_view bytes, const Loading& loading) {
  auto policy = std::make_shared<Policy>();
  Includer includer(*policy, loading);
  includer.read(file, fs::path(file).filename(), bytes);
  policy->has_shadow = std::ranges::any_of(policy->files, &File::shadow);
  policy->has_guards = std::ranges::any_of(policy->files, has_guards);
  for (const File& each : policy->files) {
    policy->denies_by_default |= !each.shadow && !each.default_allow;
    policy->redacts |= !each.shadow && !each.every_redaction.empty();
  }
  policy->listing_hash = hash_listing(*policy);
  return {includer.is_valid ? policy : nullptr, std::move(includer.diagnostics)};
}

}  // namespace callgate::policy
