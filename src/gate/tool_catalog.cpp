#include "callgate/gate/tool_catalog.h"

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"

namespace callgate::gate {
namespace {

/// A hash, since the server chooses how long a name is.
std::string catalog_key(const Party& party, std::string_view tool) {
  return crypto::sha256(
      fmt::format("{}:{}{}\n{}", party.caller->id.size(), party.caller->id, party.session, tool));
}

}  // namespace

void ToolCatalog::note(const Party& party, std::string_view tool, const policy::Definition& definition,
                       Time now) {
  const std::lock_guard lock(mutex_);
  if (noted_.size() >= kMostTools) noted_.clear();
  noted_.insert_or_assign(catalog_key(party, tool), Noted{definition, now});
}

std::optional<policy::Definition> ToolCatalog::find(const Party& party, std::string_view tool, Time now) {
  const std::lock_guard lock(mutex_);
  const auto found = noted_.find(catalog_key(party, tool));
  return found != noted_.end() && now - found->second.when < kFreshFor
             ? std::optional(found->second.definition)
             : std::nullopt;
}

void ToolCatalog::forget() {
  const std::lock_guard lock(mutex_);
  noted_.clear();
}

bool ToolCatalog::is_news(const std::string& change) {
  const std::lock_guard lock(mutex_);
  if (reported_.size() >= kMostTools) reported_.clear();
  return reported_.insert(crypto::sha256(change)).second;
}

policy::Definition ToolListing::note(std::string_view name, std::string_view entry, policy::Files files) {
  const json::Owned tool = json::parse(entry);
  auto definition = policy::Definition::of(tool.value());
  policy::Definition& listed = listed_.try_emplace(std::string(name), definition).first->second;
  // Of two with one name, nobody knows which a call would mean.
  if (listed.hash != definition.hash) listed.hash.clear();
  catalog_.note(party_, name, listed, now_);

  const auto* pin = policy::broken_pin(files, name, definition);
  for (const std::string& uri :
       pin == nullptr ? policy::pages_of(tool.value()) : std::vector<std::string>()) {
    constexpr std::size_t kMostToolsOfPage = 1000;
    policy::Definition& page = listed_[ToolCatalog::page_key(uri)];
    if (page.page_of.size() == kMostToolsOfPage) continue;
    page.page_of.emplace_back(name);
    catalog_.note(party_, ToolCatalog::page_key(uri), page, now_);
  }
  if (pin == nullptr || !catalog_.is_news(pin->hash + definition.hash + std::string(name))) return definition;
  log::warn("the tool {} of {} is {}; review it with `callgate pin`", text::quote(name), party_.server,
            pin->hash.empty() ? "not pinned" : "not as it was pinned");
  if (pin->hash.empty()) return definition;
  constexpr std::size_t kMostLines = 20;
  const auto lines = policy::describe_changes(pin->definition, entry);
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) log::warn("  {}", lines[i]);
  return definition;
}

policy::Definition ToolListing::find(std::string_view name) const {
  const auto found = listed_.find(name);
  return found != listed_.end() ? found->second : policy::Definition();
}

std::vector<std::string> ToolListing::tools_of_page(std::string_view uri) const {
  if (!policy::is_page(uri)) return {};
  return catalog_.find(party_, ToolCatalog::page_key(uri), now_).value_or(policy::Definition()).page_of;
}

}  // namespace callgate::gate
