#include "response_filter.h"

#include <algorithm>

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
                                                       ToolCatalog& catalog, ToolCatalog::Time now) const {
  const auto page = mcp::ListPage::in(response, kind);
  if (!page) return std::nullopt;
  if (kind.list == mcp::List::tools) return filter_tools(*page, catalog, now);
  const auto enforced = files(policy::Mode::enforced);
  return page->with_only([&](const mcp::ListPage::Entry& entry) {
    if (kind.list == mcp::List::tasks) return own_tasks_.contains(entry.name);
    if (kind.list == mcp::List::prompts) return !policy::judge_prompt(enforced, entry.name);
    const auto of_page = policy::is_page(entry.name)
                             ? catalog.find(party_, {entry.name, true}, files(policy::Mode::either), now)
                             : std::nullopt;
    const auto tools = of_page ? std::span(of_page->page_of) : std::span<const std::string>();
    return !policy::judge_resource(enforced, entry.name, {party_.as_seen_by_policy(), tools});
  });
}

std::string ResponseFilter::filter_tools(const mcp::ListPage& page, ToolCatalog& catalog,
                                         ToolCatalog::Time now) const {
  const auto enforced = files(policy::Mode::enforced);
  const auto all = files(policy::Mode::either);
  const bool reads_definitions =
      std::ranges::any_of(all, [](const policy::File* file) { return file->pins || file->checks_schemas; });
  std::vector<mcp::ListPage::Entry> with_pages;
  if (!reads_definitions && text::contains(page.array, "ui:"))
    std::ranges::copy_if(page.entries, std::back_inserter(with_pages),
                         [](const auto& entry) { return text::contains(entry.text, "\"ui:"); });
  const auto& read = reads_definitions ? page.entries : with_pages;
  const auto tools = read.empty() ? nullptr : catalog.note(party_, read, all, false, now);

  const policy::Caller caller = party_.as_seen_by_policy();
  std::string kept = page.with_only([&](const mcp::ListPage::Entry& entry) {
    if (reads_definitions &&
        policy::broken_pin(enforced, entry.name, tools->definition_of(entry.name)) != nullptr)
      return false;
    return std::ranges::all_of(
        enforced, [&](const policy::File* file) { return policy::is_listed(*file, entry.name, caller); });
  });
  return party_.has(&policy::Policy::redacts, policy()) ? with_schemas_for_masks(kept, enforced)
                                                        : std::move(kept);
}

}  // namespace callgate::gate
