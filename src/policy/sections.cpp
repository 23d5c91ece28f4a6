#include "callgate/policy/sections.h"

#include <re2/re2.h>

#include <string>

#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"
#include "callgate/secrets/detector.h"
#include "listing.h"

namespace callgate::policy {
namespace {

bool any_matches(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](const std::string& pattern) { return matches(pattern, name); });
}

/// A `deny` is tried on each of `spellings`.
std::optional<Refusal> judge_name(Files files, Section File::* which, std::string_view key,
                                  std::string_view name, const std::vector<std::string>& spellings) {
  const auto words = [&](std::string_view verb) {
    return fmt::format("The policy's `{}` {} {}.", key, verb, text::quote(name));
  };
  for (const File* file : files) {
    const Section& section = file->*which;
    for (const std::string& spelling : spellings) {
      if (any_matches(section.deny, spelling))
        return Refusal{Code::denied, fmt::format("{}.deny", key), words("denies")};
    }
    if (which != &File::methods && section.allow && !any_matches(*section.allow, name))
      return Refusal{Code::not_listed, fmt::format("{}.allow", key), words("does not list")};
  }
  return std::nullopt;
}

/// The path as a file system would take it: no query, and no slash that means nothing.
std::string as_file(std::string_view uri) {
  const std::string path = percent_decoded(uri.substr(0, uri.find_first_of("?#")));
  const auto start = path.find("://") == std::string::npos ? 0 : path.find("://") + 3;
  std::string plain = path.substr(0, start);
  const auto segments = text::split(std::string_view(path).substr(start), '/');
  for (const auto& segment : segments) {
    const bool is_first = &segment == segments.data();
    if (is_first) {
      // Nor does a user's name, or a host's last dot.
      const auto host = segment.substr(start > 0 ? segment.rfind('@') + 1 : 0);
      plain += host.substr(0, host.size() - (host.ends_with('.') ? 1 : 0));
    } else if (!segment.empty() && segment != ".") {
      plain.append("/").append(segment);
    }
  }
  if (text::istarts_with(plain, "file://localhost/")) plain.erase(7, 9);
  if (text::istarts_with(plain, "file:/") && !text::istarts_with(plain, "file://")) plain.insert(5, "//");
  return plain;
}

}  // namespace

void Redaction::add(const Redaction& more) {
  secrets = secrets || more.secrets;
  for (const auto& regex : more.regexes) {
    if (std::ranges::find(regexes, regex) == regexes.end()) regexes.push_back(regex);
  }
}

bool Redaction::apply(std::string& text) const {
  bool changed = secrets && secrets::mask_in_place(text);
  for (const auto& regex : regexes)
    changed |= RE2::GlobalReplace(&text, *regex, std::string(secrets::kMask)) > 0;
  return changed;
}

std::optional<Refusal> judge_resource(Files files, std::string_view uri) {
  if (std::ranges::none_of(files, [](const File* file) { return file->resources.restricts(); }))
    return std::nullopt;
  const auto normal = normal_uri(uri);
  if (!normal)
    return Refusal{
        Code::denied, "resources",
        "That URI could be read in two ways. Give it in its usual form, without `..`, backslashes, control "
        "characters or surrounding space."};
  return judge_name(files, &File::resources, "resources", *normal,
                    {loose_name(*normal), loose_name(normal->substr(0, normal->find_first_of("?#"))),
                     loose_name(as_file(*normal))});
}

std::optional<Refusal> judge_prompt(Files files, std::string_view name) {
  return judge_name(files, &File::prompts, "prompts", name, {loose_name(name)});
}

std::optional<Refusal> judge_method(Files files, std::string_view method) {
  return judge_name(files, &File::methods, "methods", method, {loose_name(method)});
}

std::optional<Refusal> judge_unknown_method(Files files, std::string_view method) {
  for (const File* file : files) {
    if (!file->default_allow && !(file->methods.allow && any_matches(*file->methods.allow, method)))
      return Refusal{
          Code::not_listed, "default",
          fmt::format(
              "{} is not an MCP method, and the policy denies by default; `methods.allow` can name it",
              text::quote(method))};
  }
  return std::nullopt;
}

bool needs_definition(Files files, std::string_view tool) {
  for (const File* file : files) {
    if (file->pins && file->pins->tools.contains(tool)) return true;
    if (!file->checks_schemas) continue;
    for (const ToolEntry* entry : entries_for(*file, tool)) {
      if (std::ranges::any_of(entry->rules, &Rule::checks_schema)) return true;
    }
  }
  return false;
}

const Pins::Pin* broken_pin(Files files, std::string_view tool, const Definition& definition) {
  static const Pins::Pin kUnpinned;
  for (const File* file : files) {
    if (!file->pins) continue;
    const auto pin = file->pins->tools.find(tool);
    if (pin == file->pins->tools.end()) return &kUnpinned;
    if (pin->second.hash != definition.hash) return &pin->second;
  }
  return nullptr;
}

bool is_listed(const File& file, std::string_view tool, const Caller& caller) {
  return !check_listing(file, entries_for(file, tool), tool, caller).refused;
}

void add_paths_read(const File& file, std::string_view tool, std::vector<const Path*>& paths) {
  for (const ToolEntry* entry : entries_for(file, tool)) {
    for (const Rule& rule : entry->rules) {
      for (const auto* conditions : {&rule.guard, &rule.requirements}) {
        for (const Condition& condition : *conditions) {
          for (const Path& path : condition.paths) paths.push_back(&path);
        }
      }
      for (const Limit& limit : rule.limits) {
        if (limit.increment_from) paths.push_back(&*limit.increment_from);
      }
    }
  }
}

Redaction redaction_for(Files files, std::string_view tool) {
  Redaction all;
  for (const File* file : files) {
    if (file->every_redaction.empty()) continue;
    for (const ToolEntry* entry : entries_for(*file, tool)) all.add(entry->redact);
  }
  return all;
}

}  // namespace callgate::policy
