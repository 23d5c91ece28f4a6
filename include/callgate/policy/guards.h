#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/document/diagnostics.h"
#include "callgate/json/owned.h"
#include "callgate/policy/condition.h"
#include "callgate/provenance/digest.h"

namespace re2 {
class RE2;
}

/// The parts of a policy that are about more than one call's arguments.
namespace callgate::policy {

/// What is masked in all that a server yields.
struct Redaction {
  bool secrets = false;
  std::vector<std::shared_ptr<const re2::RE2>> regexes;

  [[nodiscard]] bool empty() const { return !secrets && regexes.empty(); }
  void add(const Redaction& more);
  /// Whether it has changed anything.
  bool apply(std::string& text) const;
};

/// `resources`, `prompts` or `methods`.
struct Section {
  /// Absent, the file's `default` decides; empty, it allows nothing.
  std::optional<std::vector<std::string>> allow;
  /// In folded case.
  std::vector<std::string> deny;
  /// The `file://` patterns of each, with the links in their fixed starts followed.
  std::vector<std::string> allow_aliases;
  std::vector<std::string> deny_aliases;
  /// What each read or get must meet.
  std::vector<Condition> conditions;
  Redaction redact;
  std::vector<std::string> marks;
  provenance::Trust results = provenance::Trust::trusted;
  bool is_present = false;
  document::Place place;

  [[nodiscard]] bool restricts() const { return allow || !deny.empty(); }
};

/// A tool as its server describes it.
struct Definition {
  /// Equal for two that mean the same. Empty if the server does not list the tool, or lists it in two ways.
  std::string hash;
  std::vector<std::string> required;

  /// Of a `ui://` page in place of a tool: the tools whose results it shows.
  std::vector<std::string> page_of;

  static Definition of(json::Value tool);
};

/// The definitions that `callgate pin` has recorded.
class Pins {
 public:
  static constexpr int kFormat = 1;

  struct Pin {
    std::string hash;
    /// As JSON text.
    std::string definition;
  };

  /// Throws std::runtime_error.
  static Pins parse(const std::string& file, std::string_view bytes);
  /// Takes each tool's JSON text. Throws std::runtime_error.
  static Pins of(const std::vector<std::string>& tools);
  [[nodiscard]] std::string text() const;

  std::map<std::string, Pin, std::less<>> tools;
};

/// Lines that start with `-` and `+`, for each part of two definitions that differs.
std::vector<std::string> describe_changes(std::string_view before, std::string_view after);

inline constexpr std::string_view kFileScheme = "file://";

std::string percent_decoded(std::string_view uri);
/// As RFC 3986 normalises it. Nothing, if a server might take it for another.
std::optional<std::string> normal_uri(std::string_view uri);

}  // namespace callgate::policy
