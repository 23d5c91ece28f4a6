#include "callgate/gate/tool_catalog.h"

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"

namespace callgate::gate {
namespace {

std::string session_key(const Party& party) {
  return fmt::format("{} {}", party.session, party.caller->id);
}

}  // namespace

ToolSet::ToolSet(std::span<const mcp::ListPage::Entry> entries) {
  constexpr std::size_t kMostToolsOfPage = 1000;
  for (const auto& [name, text] : entries) {
    const json::Owned tool = json::parse(text);
    const auto definition = policy::Definition::of(tool.value());
    policy::Definition& listed = tools_.try_emplace(name, definition).first->second;
    // Of two with one name, nobody knows which a call would mean.
    if (listed.hash != definition.hash) listed.hash.clear();
    for (const std::string& uri : policy::pages_of(tool.value())) {
      if (auto& tools = tools_by_page_[uri]; tools.size() < kMostToolsOfPage) tools.push_back(name);
    }
  }
}

std::optional<policy::Definition> ToolSet::find(Wanted wanted, policy::Files files) const {
  if (!wanted.is_page) {
    const auto tool = tools_.find(wanted.name);
    return tool != tools_.end() ? std::optional(tool->second) : std::nullopt;
  }
  const auto tools = tools_by_page_.find(wanted.name);
  if (tools == tools_by_page_.end()) return std::nullopt;
  policy::Definition page;
  std::ranges::copy_if(tools->second, std::back_inserter(page.page_of), [&](const std::string& tool) {
    return policy::broken_pin(files, tool, definition_of(tool)) == nullptr;
  });
  return page;
}

std::shared_ptr<const ToolSet> ToolCatalog::read(std::span<const mcp::ListPage::Entry> entries) {
  std::string text;
  for (const auto& entry : entries) text += entry.text;
  const std::string hash = crypto::sha256(text);
  std::unique_lock lock(mutex_);
  if (const auto known = sets_.find(hash); known != sets_.end()) return known->second;
  lock.unlock();
  auto tools = std::make_shared<const ToolSet>(entries);
  lock.lock();
  if (definitions_ + tools->size() > kMostKept) {
    shown_.clear();
    sets_.clear();
    definitions_ = 0;
  }
  ++generation_;
  if (sets_.emplace(hash, tools).second) definitions_ += tools->size();
  return tools;
}

std::shared_ptr<const ToolSet> ToolCatalog::note(const Party& party,
                                                 std::span<const mcp::ListPage::Entry> entries,
                                                 policy::Files files, bool is_whole, Time now) {
  constexpr std::size_t kMostPages = 1000;
  auto tools = read(entries);
  for (const auto& entry : entries) {
    const policy::Definition& definition = tools->definition_of(entry.name);
    if (const auto* pin = policy::broken_pin(files, entry.name, definition))
      warn_of_change(party, entry, *pin, definition);
  }
  const std::lock_guard lock(mutex_);
  sweep(now);
  auto& shown = shown_[session_key(party)];
  if (is_whole || shown.size() == kMostPages) shown.clear();
  std::erase_if(shown, [&tools](const Shown& each) { return each.tools == tools && !each.is_whole; });
  shown.push_back({tools, now, is_whole});
  return tools;
}

std::optional<policy::Definition> ToolCatalog::find(const Party& party, ToolSet::Wanted wanted,
                                                    policy::Files files, Time now) {
  const std::lock_guard lock(mutex_);
  const auto shown = shown_.find(session_key(party));
  if (shown == shown_.end()) return std::nullopt;
  for (auto each = shown->second.rbegin(); each != shown->second.rend() && now - each->when < kFreshFor;
       ++each) {
    if (auto found = each->tools->find(wanted, files)) return found;
    if (each->is_whole) return policy::Definition();
  }
  return std::nullopt;
}

/// A set that nobody has been shown lately stays for one more sweep, since it is likely to be shown again.
void ToolCatalog::sweep(Time now) {
  if (shown_.size() >= kMostKept) shown_.clear();
  if (now < next_sweep_) return;
  next_sweep_ = now + kFreshFor;
  std::erase_if(sets_, [](const auto& each) { return each.second.use_count() == 1; });
  definitions_ = 0;
  for (const auto& [hash, tools] : sets_) definitions_ += tools->size();
  std::erase_if(shown_, [now](const auto& each) { return now - each.second.back().when >= kFreshFor; });
}

void ToolCatalog::forget() {
  const std::lock_guard lock(mutex_);
  shown_.clear();
}

void ToolCatalog::warn_of_change(const Party& party, const mcp::ListPage::Entry& entry,
                                 const policy::Pins::Pin& pin, const policy::Definition& now) {
  constexpr std::size_t kMostLines = 20;
  {
    const std::lock_guard lock(mutex_);
    if (reported_.size() >= kMostKept) reported_.clear();
    if (!reported_.insert(crypto::sha256(pin.hash + now.hash + entry.name)).second) return;
  }
  log::warn("the tool {} of {} is {}; review it with `callgate pin`", text::quote(entry.name), party.server,
            pin.hash.empty() ? "not pinned" : "not as it was pinned");
  if (pin.hash.empty()) return;
  const auto lines = policy::describe_changes(pin.definition, entry.text);
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) log::warn("  {}", lines[i]);
}

}  // namespace callgate::gate
