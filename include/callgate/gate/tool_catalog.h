#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "callgate/gate/party.h"
#include "callgate/mcp/lists.h"
#include "callgate/net/loop.h"
#include "callgate/policy/sections.h"

namespace callgate::gate {

/// The definitions in one list of tools. Sessions that are shown the same list share it.
class ToolSet {
 public:
  struct Wanted {
    /// A tool's name, or the URI of a `ui://` page.
    std::string_view name;
    bool is_page = false;
  };

  explicit ToolSet(std::span<const mcp::ListPage::Entry> entries);

  /// It has no hash if the list has the tool in two ways. The tool must be in the list.
  [[nodiscard]] const policy::Definition& definition_of(const std::string& tool) const {
    return tools_.at(tool);
  }
  /// Nothing if the list does not have it. A page is only of those tools that break no pin of `files`.
  [[nodiscard]] std::optional<policy::Definition> find(Wanted wanted, policy::Files files) const;
  [[nodiscard]] std::size_t size() const { return tools_.size(); }

 private:
  std::unordered_map<std::string, policy::Definition, text::Hash, std::equal_to<>> tools_;
  std::map<std::string, std::vector<std::string>, std::less<>> tools_by_page_;
};

/// How a server has lately described its tools to each session, or to each caller without one. Any thread may
/// use it.
class ToolCatalog {
 public:
  using Time = net::Clock::time_point;
  /// A server may change its tools without saying so.
  static constexpr std::chrono::minutes kFreshFor{1};
  /// Beyond this many different definitions or sessions, all is forgotten and fetched again.
  static constexpr std::size_t kMostKept = 200'000;

  /// Notes a page, or with `is_whole` all pages, and warns of tools that are not as `files` have pinned them.
  std::shared_ptr<const ToolSet> note(const Party& party, std::span<const mcp::ListPage::Entry> entries,
                                      policy::Files files, bool is_whole, Time now);
  /// Nothing if the server must be asked. The definition is empty if it lists no such tool.
  [[nodiscard]] std::optional<policy::Definition> find(const Party& party, ToolSet::Wanted wanted,
                                                       policy::Files files, Time now);
  void forget();
  /// Grows whenever the server shows a list that it has not shown lately.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

 private:
  struct Shown {
    std::shared_ptr<const ToolSet> tools;
    Time when;
    bool is_whole;
  };

  std::shared_ptr<const ToolSet> read(std::span<const mcp::ListPage::Entry> entries);
  void sweep(Time now);
  void warn_of_change(const Party& party, const mcp::ListPage::Entry& entry, const policy::Pins::Pin& pin,
                      const policy::Definition& now);

  std::mutex mutex_;
  /// The key names a session and its caller. The latest list is last.
  std::unordered_map<std::string, std::vector<Shown>> shown_;
  /// The key is the hash of the list's text.
  std::unordered_map<std::string, std::shared_ptr<const ToolSet>> sets_;
  std::size_t definitions_ = 0;
  std::atomic<std::uint64_t> generation_{0};
  Time next_sweep_;
  /// Each change is logged once.
  std::unordered_set<std::string> reported_;
};

}  // namespace callgate::gate
