#include "callgate/approval/preview.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/base/units.h"
#include "callgate/json/spans.h"

namespace callgate::approval {
namespace {

constexpr std::size_t kShownBytes = 48;

/// One place in a call, with what two calls have there as JSON text. What a call lacks is empty.
struct Difference {
  std::string path;
  std::string_view own;
  std::string_view other;
  /// Each level reads its text again, so a large and deep value is compared as plain text after a while.
  std::size_t room = 2 * kMiB;

  [[nodiscard]] Difference within(std::string inner_path, std::string_view one,
                                  std::string_view another) const {
    return {std::move(inner_path), one, another, room - own.size()};
  }
};

std::string path_to(const std::string& path, std::string_view key) {
  return path.empty() ? std::string(key) : fmt::format("{}.{}", path, key);
}

std::optional<Difference> first_difference(const Difference& pair);

std::optional<Difference> first_among_members(const Difference& pair) {
  std::map<std::string, std::pair<std::string_view, std::string_view>> members;
  for (json::Span& member : json::member_spans(pair.own)) members[std::move(member.key)].first = member.value;
  for (json::Span& member : json::member_spans(pair.other))
    members[std::move(member.key)].second = member.value;
  for (const auto& [key, values] : members) {
    if (auto found = first_difference(pair.within(path_to(pair.path, key), values.first, values.second)))
      return found;
  }
  return std::nullopt;
}

std::optional<Difference> first_among_elements(const Difference& pair) {
  auto own = json::element_spans(pair.own);
  auto other = json::element_spans(pair.other);
  own.resize(std::max(own.size(), other.size()));
  other.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] == other[i]) continue;
    if (auto found = first_difference(pair.within(fmt::format("{}[{}]", pair.path, i), own[i], other[i])))
      return found;
  }
  return std::nullopt;
}

std::optional<Difference> first_difference(const Difference& pair) {
  if (pair.own == pair.other) return std::nullopt;
  if (pair.own.size() > pair.room) return pair;
  if (pair.own.starts_with('{') && pair.other.starts_with('{')) return first_among_members(pair);
  if (pair.own.starts_with('[') && pair.other.starts_with('[')) return first_among_elements(pair);
  return pair;
}

/// A long text is shown from a little before `offset`, and a cut never splits a character.
std::string excerpt_around(std::string_view whole, std::size_t offset) {
  if (whole.size() <= kShownBytes || offset < kShownBytes / 2) return text::excerpt(whole, kShownBytes);
  std::size_t start = offset - (kShownBytes / 3);
  while (start > 0 && text::count_characters(whole.substr(start, 1)) == 0) --start;
  return "…" + text::excerpt(whole.substr(start), kShownBytes);
}

std::string describe_difference(const Difference& difference) {
  const auto shown = [](std::string_view value) {
    return value.starts_with('"') ? '"' + json::unquote(value) + '"' : std::string(value);
  };
  const std::string own = shown(difference.own);
  const std::string other = shown(difference.other);
  const auto offset = static_cast<std::size_t>(std::ranges::mismatch(own, other).in1 - own.begin());
  return fmt::format("{}: {}", excerpt_around(difference.path, difference.path.size()),
                     own.empty() ? "none" : excerpt_around(own, offset));
}

bool is_for_same_tool(const store::Approval& one, const store::Approval& other) {
  return about(one, "server") == about(other, "server") && about(one, "tool") == about(other, "tool");
}

/// Where it first differs from each of the others, or else its first arguments. A value that it has says more
/// than one that it lacks.
std::vector<std::string> preview_of(const store::Approval& request, std::span<const store::Approval> all) {
  constexpr std::size_t kMostLines = 4;
  constexpr std::size_t kUsualLines = 2;
  std::vector<std::string> lines;
  std::vector<std::string> lacking;
  for (const store::Approval& other : all) {
    if (&other == &request || !is_for_same_tool(request, other)) continue;
    const auto difference = first_difference({"", written_arguments(request), written_arguments(other)});
    if (!difference) continue;
    auto& list = difference->own.empty() ? lacking : lines;
    if (std::string line = describe_difference(*difference); !text::is_among(line, list))
      list.push_back(std::move(line));
  }
  const bool has_none = lines.empty();
  for (const json::Span& member : json::member_spans(written_arguments(request))) {
    if (has_none && lines.size() < kUsualLines)
      lines.push_back(describe_difference({member.key, member.value, {}}));
  }
  lines.insert(lines.end(), lacking.begin(), lacking.end());
  lines.resize(std::min(lines.size(), kMostLines));
  return lines;
}

}  // namespace

std::map<std::string, std::vector<std::string>> previews_of(std::span<const std::string> ids,
                                                            std::span<const store::Approval> requests) {
  std::map<std::string, std::vector<std::string>> previews;
  for (const store::Approval& request : requests) {
    if (std::ranges::count(ids, request.id) > 0) previews[request.id] = preview_of(request, requests);
  }
  return previews;
}

std::vector<std::string> ids_to_compare(std::vector<std::string> ids,
                                        std::span<const store::Approval> pending) {
  constexpr std::size_t kMostOthers = 40;
  const std::size_t most = ids.size() + kMostOthers;
  std::vector<const store::Approval*> shown;
  for (const store::Approval& request : pending) {
    if (text::is_among(request.id, ids)) shown.push_back(&request);
  }
  for (const store::Approval& other : pending) {
    const auto is_alike = [&other](const store::Approval* request) {
      return is_for_same_tool(*request, other);
    };
    if (ids.size() < most && !text::is_among(other.id, ids) && std::ranges::any_of(shown, is_alike))
      ids.push_back(other.id);
  }
  return ids;
}

}  // namespace callgate::approval
