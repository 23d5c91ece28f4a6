#include "callgate/mcp/lists.h"

#include <utility>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"

namespace callgate::mcp {
namespace {

/// The value of `key`. Empty if it is absent, repeated, or rivalled by a key in another case.
std::string_view sole_member(const std::vector<json::Span>& members, std::string_view key) {
  std::string_view found;
  for (const json::Span& member : members) {
    if (!text::equal_ignoring_case(member.key, key)) continue;
    if (member.key != key || !found.empty()) return {};
    found = member.value;
  }
  return found;
}

}  // namespace

Lists list_asked_by(std::string_view method) {
  const auto* found = std::ranges::find(kLists, method, &ListKind::method);
  return found == kLists.end() ? Lists() : only(found->list);
}

Lists list_under(std::string_view key) {
  for (const ListKind& kind : kLists) {
    if (text::equal_ignoring_case(key, kind.key)) return only(kind.list);
  }
  return {};
}

std::optional<ListPage> ListPage::in(std::string_view response, const ListKind& kind) {
  if (!json::Reader().well_formed(response)) return std::nullopt;
  const auto result = json::member_spans(sole_member(json::member_spans(response), "result"));
  ListPage page{response, sole_member(result, kind.key)};
  // Go writes an empty list as null.
  if (page.array != "null" && !page.array.starts_with('[')) return std::nullopt;
  std::vector<json::Span> members;
  for (const auto entry : json::element_spans(page.array)) {
    json::read_members(entry, members);
    const auto name = sole_member(members, kind.name_key);
    if (!name.starts_with('"')) return std::nullopt;
    page.entries.push_back({json::unquote(name), entry});
  }
  return page;
}

std::string ListPage::with_only(const std::function<bool(const Entry&)>& is_kept) const {
  if (array == "null") return std::string(response);
  std::string kept;
  kept.reserve(response.size());
  kept.append(response.begin(), array.begin()).append("[");
  for (const Entry& entry : entries) {
    if (is_kept(entry)) kept.append(kept.ends_with('[') ? "" : ",").append(entry.text);
  }
  return std::move(kept.append("]").append(array.end(), response.end()));
}

std::string with_private_scope(std::string_view response) {
  std::vector<json::Edit> edits;
  for (const json::Span& member : json::member_spans(json::find_span(response, {"result"}))) {
    if (member.key == "cacheScope") edits.push_back({member.value, R"("private")"});
  }
  return json::splice(response, std::move(edits));
}

}  // namespace callgate::mcp
