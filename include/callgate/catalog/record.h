#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/base/url.h"
#include "callgate/catalog/profile.h"
#include "callgate/catalog/tool.h"
#include "callgate/json/tree.h"

namespace callgate::catalog {

struct Finding {
  std::string kind;
  Severity severity;
  /// Empty if it is about the whole server.
  std::string tool;
  /// Safe for a terminal.
  std::string evidence;
  /// What prevents it: lines of a policy, or else what to do.
  std::string rule;
};

/// All that a scan has learnt of one server.
struct Record : Profile {
  static constexpr std::size_t kMostTools = 10'000;
  enum class Reach : std::uint8_t { saved_list, command, loopback, network };

  /// Its name in a client's config, or else where it is.
  std::string label;
  Reach reach = Reach::saved_list;
  std::string host;
  bool has_tls = false;
  /// Whether it lists its tools to a client with no credential; nothing if that is not known.
  std::optional<bool> is_open;

  std::vector<Tool> tools;
  std::vector<Finding> findings;
  /// Estimated, for the tools that the draft or the given policy lets a model see.
  std::size_t tokens_after = 0;

  /// Notes where a live server is. Null for a command.
  void locate(const Url* url);

  [[nodiscard]] std::string verified() const;
  [[nodiscard]] std::string authentication() const;
  /// From 0 to 100; docs/guides/scan.md has the formula.
  [[nodiscard]] int score() const;
  [[nodiscard]] char grade() const;
  [[nodiscard]] std::size_t tokens_before() const;
};

std::size_t estimate_tokens(const Tool& tool);
/// Fills in `findings`, and marks the tools that they make suspect.
void examine(Record& record);
/// The findings that arise only where one agent has all these servers.
std::vector<Finding> examine_together(const std::vector<Record>& records);

/// A server's text on one line, with nothing in it that is invisible or that a terminal or YAML would act on.
std::string shown(std::string_view text, std::size_t limit);

/// Whether a policy can name this tool without matching any other.
bool is_nameable(std::string_view name);
/// What the draft does with it: `allow`, `hide`, `require_approval`, or a `rate_limit`.
std::string_view rule_for(const Tool& tool);
/// The tool's lines under `tools`, with comments.
std::string draft_entry(const Tool& tool);
std::string draft_policy(const Record& record);

json::Tree tool_json(const Tool& tool);
/// Writes all of a record but its tools.
json::Tree summary_json(const Record& record);
/// `together` is for several servers, and null for one.
std::string as_json(const std::vector<Record>& records, const std::vector<Finding>* together);
std::string as_markdown(const std::vector<Record>& records, const std::vector<Finding>& together);
/// Pairs of a heading and its plain text, for a summary.
std::vector<std::pair<std::string_view, std::string>> summary_of(const Record& record);

}  // namespace callgate::catalog
