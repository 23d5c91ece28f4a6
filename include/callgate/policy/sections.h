#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "callgate/policy/decide.h"

/// Judging what is not a tool call. Each function takes the files that count, which are those enforced or
/// those in shadow mode.
namespace callgate::policy {

using Files = std::span<const File* const>;

/// What is known of a resource beyond its URI.
struct ResourceFacts {
  Caller caller;
  /// For a `ui://` page, the tools whose results it shows. Without them, it is taken to be an allowed tool's.
  std::optional<std::span<const std::string>> page_of = std::span<const std::string>();
  /// Null or empty unless the server is on this machine.
  const FollowLinks* follow_links = nullptr;
  /// It is part of a result that was allowed, so `default` has no say.
  bool is_embedded = false;
};

/// A page that a host shows to its user, for a tool that names it.
inline bool is_page(std::string_view uri) {
  return text::istarts_with(uri, "ui://");
}
/// The pages that a tool's definition names.
std::vector<std::string> pages_of(json::Value tool);

/// `uri` may be a template, which is judged as it is written.
std::optional<Refusal> judge_resource(Files files, std::string_view uri, const ResourceFacts& facts = {});
std::optional<Refusal> judge_prompt(Files files, std::string_view name);
/// Holds a read or a get against the `conditions` of its section. `request` names no tool.
Decision judge_conditions(Files files, Section File::* section, const Call& request);
/// This applies to the client's methods and to the server's.
std::optional<Refusal> judge_method(Files files, std::string_view method);
/// A client's method that no revision defines.
std::optional<Refusal> judge_unknown_method(Files files, std::string_view method);

/// Whether deciding a call to `tool` takes its Definition.
bool needs_definition(Files files, std::string_view tool);
/// The pin that `definition` fails, which has no hash for a tool that is not pinned at all; or null.
const Pins::Pin* broken_pin(Files files, std::string_view tool, const Definition& definition);
/// False if the file hides `tool`, or does not list it.
bool is_listed(const File& file, std::string_view tool, const Caller& caller);
/// Adds the paths that the tool's conditions and limits read.
void add_paths_read(const File& file, std::string_view tool, std::vector<const Path*>& paths);
Redaction redaction_for(Files files, std::string_view tool);

}  // namespace callgate::policy
