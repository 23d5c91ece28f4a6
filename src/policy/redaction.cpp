#include <re2/re2.h>

#include <algorithm>

#include "callgate/policy/listing.h"
#include "callgate/policy/sections.h"
#include "callgate/secrets/detector.h"

namespace callgate::policy {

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

Redaction redaction_for(Files files, std::string_view tool) {
  Redaction all;
  for (const File* file : files) {
    if (file->every_redaction.empty()) continue;
    for (const ToolEntry* entry : entries_for(*file, tool)) all.add(entry->redact);
  }
  return all;
}

}  // namespace callgate::policy
