#include "callgate/gate/tool_catalog.h"

#include "callgate/base/crypto.h"

namespace callgate::gate {
namespace {

/// A hash, since the server chooses how long a name is.
std::string catalog_key(const std::string& owner, std::string_view tool) {
  return crypto::sha256(fmt::format("{}:{}{}", owner.size(), owner, tool));
}

}  // namespace

void ToolCatalog::note(const std::string& owner, std::string_view tool, const policy::Definition& definition,
                       Time now) {
  const std::lock_guard lock(mutex_);
  if (noted_.size() >= kMostTools) noted_.clear();
  noted_.insert_or_assign(catalog_key(owner, tool), Noted{definition, now});
}

std::optional<policy::Definition> ToolCatalog::find(const std::string& owner, std::string_view tool,
                                                    Time now) {
  const std::lock_guard lock(mutex_);
  const auto found = noted_.find(catalog_key(owner, tool));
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

}  // namespace callgate::gate
