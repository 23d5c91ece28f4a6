#include "callgate/policy/sections.h"

#include <string>

#include "call_facts.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/listing.h"
#include "callgate/policy/pattern.h"

namespace callgate::policy {
namespace {

bool any_matches(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](const std::string& pattern) { return matches(pattern, name); });
}

Refusal denial(const File& file, const Section& section, std::string_view key, std::string_view name) {
  return Refusal{Code::denied, fmt::format("{}.deny", key),
                 fmt::format("The policy's `{}` denies {}.", key, text::quote(name))}
      .at(file, section.place);
}

/// By the section's `allow`, or else by the file's `default`.
std::optional<Refusal> judge_listing(const File& file, const Section& section, std::string_view key,
                                     std::string_view name) {
  if (section.allow ? any_matches(*section.allow, name) : file.default_allow) return std::nullopt;
  return Refusal{Code::not_listed, section.allow ? fmt::format("{}.allow", key) : "default",
                 fmt::format("The policy's `{}` does not list {}.", key, text::quote(name))}
      .at(file, section.allow ? section.place : file.default_place);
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

/// A file must pass under each name that links give it.
std::optional<Refusal> judge_links(Files files, const std::string& uri, const FollowLinks& follow) {
  const std::string path = as_file(uri);
  if (!path.starts_with("file:///")) return std::nullopt;
  auto names = follow(path.substr(kFileScheme.size()));
  const auto passes = [&](const Section& section, const std::string& name) {
    const std::string other = std::string(kFileScheme) + name;
    return !any_matches(section.deny, loose_name(other)) &&
           !any_matches(section.deny_aliases, loose_name(other)) &&
           (!section.allow || other == path || any_matches(*section.allow, other) ||
            any_matches(section.allow_aliases, other));
  };
  if (names) names->push_back(path.substr(kFileScheme.size()));
  for (const File* file : files) {
    if (!file->resources.restricts()) continue;
    if (!names ||
        !std::ranges::all_of(*names, [&](const std::string& name) { return passes(file->resources, name); }))
      return Refusal{Code::denied, "resources",
                     fmt::format("{} is linked to a place that the policy does not allow.", text::quote(uri))}
          .at(*file, file->resources.place);
  }
  return std::nullopt;
}

bool is_allowed_page(const File& file, std::string_view uri, const ResourceFacts& facts) {
  const auto is_allowed = [&](const std::string& tool) {
    const auto denies_all = [](const ToolEntry* entry) {
      return std::ranges::any_of(entry->rules, &Rule::denies_all);
    };
    return is_listed(file, tool, facts.caller) && std::ranges::none_of(entries_for(file, tool), denies_all);
  };
  return is_page(uri) && (!facts.page_of || std::ranges::any_of(*facts.page_of, is_allowed));
}

}  // namespace

std::vector<std::string> pages_of(json::Value tool) {
  const json::Value meta = tool["_meta"];
  std::vector<std::string> pages;
  for (const json::Value page :
       {meta["ui"]["resourceUri"], meta["ui/resourceUri"], meta["openai/outputTemplate"]}) {
    if (is_page(page.string())) pages.emplace_back(page.string());
  }
  return pages;
}

std::optional<Refusal> judge_resource(Files files, std::string_view uri, const ResourceFacts& facts) {
  const bool has_rules =
      std::ranges::any_of(files, [](const File* file) { return file->resources.restricts(); });
  const auto normal = has_rules ? normal_uri(uri) : std::string(uri);
  if (!normal)
    return Refusal{
        Code::denied, "resources",
        "That URI could be read in two ways. Give it in its usual form, without `..`, backslashes, control "
        "characters or surrounding space."};
  const std::array spellings{loose_name(*normal), loose_name(normal->substr(0, normal->find_first_of("?#"))),
                             loose_name(as_file(*normal))};
  for (const File* file : files) {
    const Section& section = file->resources;
    for (const std::string& spelling : spellings) {
      if (any_matches(section.deny, spelling)) return denial(*file, section, "resources", *normal);
    }
    if ((facts.is_embedded && !section.allow) || is_allowed_page(*file, uri, facts)) continue;
    if (auto refusal = judge_listing(*file, section, "resources", *normal)) return refusal;
  }
  const bool has_links = has_rules && facts.follow_links != nullptr && *facts.follow_links;
  return has_links ? judge_links(files, *normal, *facts.follow_links) : std::nullopt;
}

std::optional<Refusal> judge_prompt(Files files, std::string_view name) {
  for (const File* file : files) {
    if (any_matches(file->prompts.deny, loose_name(name)))
      return denial(*file, file->prompts, "prompts", name);
    if (auto refusal = judge_listing(*file, file->prompts, "prompts", name)) return refusal;
  }
  return std::nullopt;
}

Decision judge_conditions(Files files, Section File::* section, const Call& request) {
  CallFacts facts(request);
  for (const File* file : files) {
    facts.enter(*file, nullptr);
    for (const Condition& condition : (file->*section).conditions) {
      const Finding finding = evaluate(condition, Use::requirement, facts);
      if (finding.holds) continue;
      return {.refusal = Refusal{Code::condition_failed,
                                 section == &File::prompts ? "prompts.conditions" : "resources.conditions",
                                 fmt::format("{}{}{}.", condition.as_requirement(),
                                             finding.remark.empty() ? "" : ", but it ", finding.remark)}
                             .at(*file, condition.place),
              .reads_marks = facts.marks_read,
              .reads_memory = facts.memory_read};
    }
  }
  return {.reads_marks = facts.marks_read, .reads_memory = facts.memory_read};
}

std::optional<Refusal> judge_method(Files files, std::string_view method) {
  for (const File* file : files) {
    if (!file->methods.deny.empty() && any_matches(file->methods.deny, loose_name(method)))
      return denial(*file, file->methods, "methods", method);
  }
  return std::nullopt;
}

std::optional<Refusal> judge_unknown_method(Files files, std::string_view method) {
  for (const File* file : files) {
    if (!file->default_allow && !(file->methods.allow && any_matches(*file->methods.allow, method)))
      return Refusal{
          Code::not_listed, "default",
          fmt::format(
              "{} is not an MCP method, and the policy denies by default; `methods.allow` can name it",
              text::quote(method))}
          .at(*file, file->default_place);
  }
  return std::nullopt;
}

}  // namespace callgate::policy
