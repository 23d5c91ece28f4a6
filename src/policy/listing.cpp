#include "listing.h"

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

void add_marks(const File& file, const std::vector<std::string>& names, std::vector<Mark>& marks) {
  for (const std::string& name : names) {
    auto known =
        std::find_if(marks.begin(), marks.end(), [&name](const Mark& mark) { return mark.name == name; });
    if (known == marks.end()) known = marks.insert(known, {name, {}});
    known->life = std::max(known->life, file.marks_ttl);
    known->is_enforced |= !file.shadow;
  }
}

std::vector<Mark> marks_left(const Policy& policy, const Caller& caller, std::string_view tool) {
  std::vector<Mark> marks;
  if (!policy.has_guards && (caller.narrowing == nullptr || !caller.narrowing->has_guards)) return marks;
  for (const File* file : files_for(policy, caller, Mode::either)) {
    for (const ToolEntry* entry : entries_for(*file, tool)) add_marks(*file, entry->marks, marks);
  }
  return marks;
}

bool is_visible(const Policy& policy, std::string_view tool, const Caller& caller) {
  const auto files = files_for(policy, caller, Mode::enforced);
  return std::all_of(files.begin(), files.end(),
                     [&](const File* file) { return is_listed(*file, tool, caller); });
}

}  // namespace callgate::policy
