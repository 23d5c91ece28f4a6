#include "callgate/policy/listing.h"

#include <algorithm>

#include "callgate/policy/sections.h"

namespace callgate::policy {

std::vector<const ToolEntry*> entries_for(const File& file, std::string_view tool) {
  std::vector<const ToolEntry*> entries;
  if (const auto number = file.listed.exact(tool)) entries.push_back(&file.entries[*number]);
  for (const auto number : file.listed.patterns(tool)) entries.push_back(&file.entries[number]);
  for (const ToolEntry& entry : file.for_all_tools) entries.push_back(&entry);
  return entries;
}

Listing check_listing(const File& file, std::span<const ToolEntry* const> entries, std::string_view tool,
                      const Caller& caller) {
  auto hidden = file.hidden.patterns(tool);
  if (const auto exact = file.hidden.exact(tool)) hidden = {*exact};
  if (!hidden.empty())
    return {Code::hidden, "hide", file.hidden_places[hidden.front()], "the tool is hidden"};
  if (file.pins && !file.pins->tools.contains(tool))
    return {Code::hidden, "pins", file.pins_place, "the tool is not pinned"};
  for (const ToolEntry* entry : entries) {
    const auto& roles = entry->roles;
    if (!roles.empty() && !text::overlap(roles, caller.roles)) {
      return {Code::hidden, "tools." + entry->name + ".roles", entry->place,
              "the caller has none of these roles"};
    }
  }
  if (file.listed.exact(tool)) return {};
  constexpr std::string_view kImitates =
      "the name meets this one only if letter case and white space are ignored";
  if (const auto near = file.listed.near_miss(tool))
    return {Code::not_listed, "default", file.entries[*near].place, kImitates};
  if (const auto near = file.hidden.near_miss(tool))
    return {Code::not_listed, "default", file.hidden_places[*near], kImitates};
  if (file.default_allow || entries.size() > file.for_all_tools.size()) return {};
  return {Code::not_listed, "default", file.default_place, "no name or pattern lists the tool"};
}

Listing check_listing_for_any_role(const File& file, std::span<const ToolEntry* const> entries,
                                   std::string_view tool) {
  std::vector<std::string> roles;
  for (const ToolEntry* entry : entries) roles.insert(roles.end(), entry->roles.begin(), entry->roles.end());
  return check_listing(file, entries, tool, {.roles = roles});
}

Step listing_step(const File& file, std::span<const ToolEntry* const> entries, const Listing& listing) {
  using Effect = Step::Effect;
  if (listing.refused) return {&file, listing.place, listing.rule, Effect::refuses, std::string(listing.why)};
  if (entries.size() > file.for_all_tools.size())
    return {&file, entries.front()->place, "tools." + entries.front()->name, Effect::passes,
            "lists the tool"};
  return {&file, file.default_place, "default", Effect::passes, "allows tools that are not listed"};
}

std::vector<const File*> files_for(const Policy& policy, const Caller& caller, Mode mode) {
  std::vector<const File*> files;
  for (const Policy* each : {&policy, caller.narrowing}) {
    if (each == nullptr) continue;
    for (const File& file : each->files) {
      if (mode == Mode::either || file.shadow == (mode == Mode::shadow)) files.push_back(&file);
    }
  }
  return files;
}

bool is_visible(const Policy& policy, std::string_view tool, const Caller& caller) {
  const auto files = files_for(policy, caller, Mode::enforced);
  return std::ranges::all_of(files, [&](const File* file) { return is_listed(*file, tool, caller); });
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

}  // namespace callgate::policy
