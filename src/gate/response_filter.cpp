#include "response_filter.h"

#include <algorithm>
#include <set>

#include "callgate/json/owned.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/policy/schema.h"
#include "redactor.h"

namespace callgate::gate {
namespace {

bool restricts_results(const policy::File* file) {
  return file->resources.restricts() || !file->methods.deny.empty();
}

void note_refusals(const Redactor& redactor, bool in_shadow, std::vector<ServerRefusal>& refusals) {
  if (!redactor.refused_method.empty())
    refusals.push_back({redactor.refused_method, "", *redactor.refusal, in_shadow});
  std::set<std::string_view> seen;
  for (const auto& [uri, refusal] : redactor.withheld) {
    if (seen.insert(uri).second) refusals.push_back({"resource_link", uri, refusal, in_shadow});
  }
}

/// Clients reject a result that does not fit its tool's `outputSchema`, as a masked address would not.
std::string with_schemas_for_masks(std::string_view response, policy::Files files) {
  std::vector<json::Edit> edits;
  for (const auto tool : json::element_spans(json::find_span(response, {"result", "tools"}))) {
    const auto written = json::find_span(tool, {"outputSchema"});
    if (written.empty() ||
        policy::redaction_for(files, json::unquote(json::find_span(tool, {"name"}))).empty())
      continue;
    const json::Owned schema = json::parse(written);
    std::string looser = policy::admitting_masks(schema.value());
    if (looser != json::canonical(schema.value())) edits.push_back({written, std::move(looser)});
  }
  return json::splice(response, std::move(edits));
}

}  // namespace

FilterNeeds ResponseFilter::needs(bool tells_callers_apart) const {
  FilterNeeds needs{.lists = only(mcp::List::tools)};
  if (tells_callers_apart) needs.lists |= only(mcp::List::tasks);
  if (party_.has(&policy::Policy::denies_by_default, policy()))
    needs.lists |= only(mcp::List::resources) | only(mcp::List::templates) | only(mcp::List::prompts);
  if (!party_.has_guards(policy())) return needs;
  for (const policy::File* file : files(policy::Mode::enforced)) {
    if (file->resources.restricts()) needs.lists |= only(mcp::List::resources) | only(mcp::List::templates);
    if (file->prompts.restricts()) needs.lists |= only(mcp::List::prompts);
    needs.screens_answer |= restricts_results(file);
    needs.screens |= needs.screens_answer || !file->every_redaction.empty();
  }
  needs.screens_answer |= redacts();
  needs.reads_answer = rules_.followed != nullptr;
  needs.observes = party_.has_shadow(policy());
  return needs;
}

Screened ResponseFilter::screen(std::string_view message, const mcp::Outline& outline, bool is_answer) const {
  if (!party_.has_guards(policy())) return {};
  const auto enforced = files(policy::Mode::enforced);
  const auto watching = files(policy::Mode::shadow);
  policy::Redaction redaction = rules_.redaction;
  // Any other message may come of any call.
  if (!is_answer && (info_.is_endless() || outline.method() != "notifications/progress")) {
    for (const policy::File* file : enforced) redaction.add(file->every_redaction);
  }
  const bool is_watched = std::ranges::any_of(watching, restricts_results);
  const bool is_screened = !redaction.empty() || std::ranges::any_of(enforced, restricts_results);
  if (!is_screened && !is_watched) return {};
  if (!json::Reader().well_formed(message) || !text::trim(message).starts_with('{'))
    return {.is_unreadable = is_screened};

  Screened screened;
  if (is_watched) note_refusals(Redactor(message, watching, {}), true, screened.refusals);
  if (!is_screened) return screened;
  Redactor redactor(message, enforced, redaction);
  note_refusals(redactor, false, screened.refusals);
  if (!redactor.refusal) {
    screened.rewritten = std::move(redactor.rewritten);
    const auto is_allowed = [&](const std::string& uri) { return !policy::judge_resource(enforced, uri); };
    if (auto fewer = rules_.completion ? rules_.completion->filter(
                                             screened.rewritten ? *screened.rewritten : message, is_allowed)
                                       : std::nullopt)
      screened.rewritten = std::move(fewer);
  } else if (outline.is_response()) {
    screened.rewritten =
        mcp::error_reply(outline.id(), {200, mcp::kRefusedByPolicy, redactor.refusal->message});
  } else {
    screened.dropped_for = std::move(redactor.refusal);
  }
  return screened;
}

std::optional<std::string> ResponseFilter::filter_list(std::string_view response, const mcp::ListKind& kind,
                                                       ToolListing listing) const {
  const auto enforced = files(policy::Mode::enforced);
  const auto all = files(policy::Mode::either);
  const bool reads_definitions =
      std::ranges::any_of(all, [](const policy::File* file) { return file->pins || file->checks_schemas; });
  auto filtered = mcp::filter_list(response, kind, [&](std::string_view name, std::string_view entry) {
    switch (kind.list) {
      case mcp::List::tasks: return rules_.own_tasks.contains(std::string(name));
      case mcp::List::prompts: return !policy::judge_prompt(enforced, name);
      case mcp::List::resources:
      case mcp::List::templates:
        return !policy::judge_resource(enforced, name,
                                       {party_.as_seen_by_policy(), listing.tools_of_page(name)});
      case mcp::List::tools: break;
    }
    if ((reads_definitions || text::contains(entry, "\"ui:")) &&
        policy::broken_pin(enforced, name, listing.note(name, entry, all)) != nullptr)
      return false;
    return policy::is_visible(policy(), name, party_.as_seen_by_policy());
  });
  const bool masks_results = kind.list == mcp::List::tools && party_.has(&policy::Policy::redacts, policy());
  return filtered && masks_results ? with_schemas_for_masks(*filtered, enforced) : std::move(filtered);
}

}  // namespace callgate::gate
