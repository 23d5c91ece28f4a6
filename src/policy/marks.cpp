#include <algorithm>

#include "callgate/policy/listing.h"

namespace callgate::policy {

void add_marks(const File& file, const std::vector<std::string>& names, std::vector<Mark>& marks) {
  for (const std::string& name : names) {
    auto known = std::ranges::find(marks, name, &Mark::name);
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

provenance::Trust trust_in(const Policy& policy, const Caller& caller, std::string_view tool) {
  auto trust = provenance::Trust::trusted;
  for (const File* file : files_for(policy, caller, Mode::either)) {
    for (const ToolEntry* entry : entries_for(*file, tool)) trust = std::max(trust, entry->results);
  }
  return trust;
}

}  // namespace callgate::policy
