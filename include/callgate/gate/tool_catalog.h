#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "callgate/gate/party.h"
#include "callgate/net/loop.h"
#include "callgate/policy/sections.h"

namespace callgate::gate {

/// How a server has lately described its tools to each session, or to each caller without one. Any thread may
/// use it.
class ToolCatalog {
 public:
  using Time = net::Clock::time_point;
  static constexpr std::chrono::minutes kFreshFor{1};
  /// Beyond this many for all sessions together, all is forgotten and fetched again.
  static constexpr std::size_t kMostTools = 200'000;

  /// What a `ui://` page is noted under, in place of a name.
  static std::string page_key(std::string_view uri) { return std::string(1, '\0').append(uri); }

  void note(const Party& party, std::string_view tool, const policy::Definition& definition, Time now);
  [[nodiscard]] std::optional<policy::Definition> find(const Party& party, std::string_view tool, Time now);
  void forget();
  /// True once for each, so that a change is logged once.
  bool is_news(const std::string& change);

 private:
  struct Noted {
    policy::Definition definition;
    Time when;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Noted> noted_;
  std::unordered_set<std::string> reported_;
};

/// Notes the tools of one list in the catalog, and warns of those that are not as they were pinned.
class ToolListing {
 public:
  ToolListing(ToolCatalog& catalog, const Party& party, ToolCatalog::Time now)
      : catalog_(catalog), party_(party), now_(now) {}

  /// `entry` is the tool's JSON text. Its pages are noted too, unless it breaks a pin.
  policy::Definition note(std::string_view name, std::string_view entry, policy::Files files);
  /// It has no hash unless the list had the tool, and in one way only.
  [[nodiscard]] policy::Definition find(std::string_view name) const;
  /// The tools that earlier lists gave this page.
  [[nodiscard]] std::vector<std::string> tools_of_page(std::string_view uri) const;

 private:
  ToolCatalog& catalog_;
  const Party& party_;
  ToolCatalog::Time now_;
  std::map<std::string, policy::Definition, std::less<>> listed_;
};

}  // namespace callgate::gate
