#include <re2/re2.h>

#include <cstddef>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"
#include "loader.h"

namespace callgate::policy {
namespace {

void read_redacted_regex(const Node& node, Redaction& redaction, Loader& loader) {
  static const Keys kKeys{"regex", "ignore_case"};
  const Fields fields(node, "an item of `redact`", kKeys, loader.report);
  const Node* pattern = fields.require("regex");
  if (pattern == nullptr) return;
  const auto regex = compile_regex(*pattern, fields.flag("ignore_case"), loader);
  if (regex && regex->ok() && RE2::PartialMatch("", *regex))
    loader.report.mistake(pattern->place, "{} matches an empty text, and so everywhere; use + in place of *",
                          describe(*pattern));
  if (regex) redaction.regexes.push_back(regex);
}

std::vector<std::string> read_patterns(const Node& node, bool of_uris, Report& report) {
  std::vector<std::string> patterns;
  for (const Node* item : read_one_or_more(node, "a list of names and patterns", report)) {
    const auto written = read_text(*item, "a name or pattern", report);
    const auto pattern = written && of_uris ? normal_uri(*written) : written;
    if (written && (!pattern || text::trim_blanks(*pattern).empty()))
      report.mistake(item->place,
                     "{} can match nothing; write it without `..`, backslashes or surrounding space",
                     describe(*item));
    if (pattern && of_uris && pattern->starts_with('/'))
      report.mistake(item->place, "{} is a path, and resources have URIs; put file:// before it",
                     describe(*item));
    // A template of a URI may have commas, but has no `*`.
    if (pattern && has_alternatives(*pattern) && (!of_uris || is_pattern(*pattern)))
      report.mistake(item->place, "in {} only * is a wildcard; list each alternative", describe(*item));
    if (pattern) patterns.push_back(*pattern);
  }
  return patterns;
}

std::vector<std::string> file_aliases(const std::vector<std::string>& patterns, const FollowLinks& follow) {
  std::vector<std::string> aliases;
  for (const std::string& pattern : patterns) {
    if (!pattern.starts_with(kFileScheme)) continue;
    for (const std::string& alias :
         pattern_aliases(percent_decoded(pattern.substr(kFileScheme.size())), follow))
      aliases.push_back(std::string(kFileScheme) + alias);
  }
  return aliases;
}

Section read_section(const Fields& outer, std::string_view key, Loader& loader) {
  const Node* node = outer.find(key);
  if (node == nullptr) return {};
  const bool of_uris = key == "resources";
  const Keys keys = key == "methods" ? Keys{"allow", "deny"}
                                     : Keys{"allow", "deny", "conditions", "redact", "marks", "results"};
  const Fields fields(*node, fmt::format("`{}`", key), keys, loader.report);
  Section section{.is_present = true, .place = node->place};
  if (const Node* allow = fields.find("allow")) section.allow = read_patterns(*allow, of_uris, loader.report);
  if (const Node* deny = fields.find("deny")) {
    const auto patterns = read_patterns(*deny, of_uris, loader.report);
    for (const std::string& pattern : patterns) section.deny.push_back(loose_name(pattern));
    for (const std::string& alias : file_aliases(patterns, loader.follow_links))
      section.deny_aliases.push_back(loose_name(alias));
  }
  if (section.allow) section.allow_aliases = file_aliases(*section.allow, loader.follow_links);
  if (const Node* conditions = fields.find("conditions"))
    section.conditions = read_conditions(*conditions, loader);
  for (const Condition& condition : section.conditions) {
    const Path& path = condition.paths.front();
    if (path.root == Path::Root::counter || path.root == Path::Root::tool_name)
      loader.report.mistake(condition.place, "`{}` cannot read {}; test args, caller or time", key,
                            path.text);
  }
  if (const Node* redact = fields.find("redact")) section.redact = read_redaction(*redact, loader);
  if (const Node* marks = fields.find("marks")) section.marks = read_marks(*marks, loader);
  section.results = read_results(fields, section.marks, loader);
  return section;
}

}  // namespace

Redaction read_redaction(const Node& node, Loader& loader) {
  Redaction redaction;
  std::vector<const Node*> items{&node};
  if (!node.is(Node::Kind::map)) items = read_one_or_more(node, "`redact`", loader.report);
  for (const Node* item : items) {
    if (item->is(Node::Kind::map)) {
      read_redacted_regex(*item, redaction, loader);
    } else if (text::iequals(item->text, "secrets")) {
      redaction.secrets = true;
    } else {
      loader.report.mistake(item->place, "`redact` cannot have {}; write `secrets`, or {{regex: PATTERN}}",
                            describe(*item));
    }
  }
  loader.file.every_redaction.add(redaction);
  return redaction;
}

std::vector<std::string> read_marks(const Node& node, Loader& loader) {
  Report& report = loader.report;
  loader.file.leaves_marks = true;
  constexpr std::size_t kLongest = 128;
  std::vector<std::string> marks;
  for (const Node* item : read_one_or_more(node, "`marks`", report)) {
    const auto mark = read_text(*item, "a mark", report);
    if (mark && (mark->empty() || mark->size() > kLongest || mark->find_first_of(", ") != std::string::npos))
      report.mistake(item->place, "a mark cannot be {}; give one word, such as untrusted, or a list",
                     describe(*item));
    if (mark) marks.push_back(*mark);
  }
  return marks;
}

provenance::Trust read_results(const Fields& fields, std::vector<std::string>& marks, Loader& loader) {
  const Node* node = fields.find("results");
  if (node == nullptr) return provenance::Trust::trusted;
  const auto trust = static_cast<provenance::Trust>(
      read_keyword(*node, "`results`", Keys{"trusted", "records", "untrusted"}, loader.report).value_or(0));
  if (trust == provenance::Trust::trusted) return trust;
  loader.file.leaves_marks = true;
  if (!text::is_among(kUntrustedMark, marks)) marks.emplace_back(kUntrustedMark);
  return trust;
}

void read_sections(const Fields& fields, Loader& loader) {
  File& file = loader.file;
  if (const Node* mode = fields.find("mode"))
    file.shadow |= read_keyword(*mode, "`mode`", Keys{"enforce", "shadow"}, loader.report) == 1;
  if (const Node* ttl = fields.find("marks_ttl")) {
    file.marks_ttl = parse_duration(ttl->text).value_or(Duration());
    if (file.marks_ttl == Duration() || file.marks_ttl > kLongestMark)
      loader.report.mistake(ttl->place, "`marks_ttl` cannot be {}; give a time of up to 365d, such as 24h",
                            describe(*ttl));
  }
  file.resources = read_section(fields, "resources", loader);
  file.prompts = read_section(fields, "prompts", loader);
  file.methods = read_section(fields, "methods", loader);
}

}  // namespace callgate::policy
