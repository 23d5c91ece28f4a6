#include "callgate/policy/file_globs.h"

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"

namespace callgate::policy {
namespace {

using Segments = std::vector<std::string_view>;

Segments resolve(std::string_view path) {
  Segments kept;
  for (const auto segment : text::split(path, '/')) {
    if (segment.empty() || segment == ".") continue;
    if (segment == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (segment != ".." || !path.starts_with('/')) {
      kept.push_back(segment);
    }
  }
  return kept;
}

/// Only the latest `**` need ever take more, so the work is at most the product of the two lengths.
bool covers(const std::vector<std::string>& glob, const Segments& path) {
  std::size_t at = 0;
  std::size_t after_stars = 0;
  std::size_t stars_took = 0;
  for (std::size_t next = 0; next < path.size();) {
    if (at < glob.size() && glob[at] == "**") {
      after_stars = ++at;
      stars_took = next;
    } else if (at < glob.size() && matches(glob[at], path[next])) {
      ++at;
      ++next;
    } else if (after_stars > 0) {
      at = after_stars;
      next = ++stars_took;
    } else {
      return false;
    }
  }
  while (at < glob.size() && glob[at] == "**") ++at;
  return at == glob.size();
}

}  // namespace

std::string_view FileGlobs::add(std::string_view glob) {
  if (!glob.starts_with('/') && !glob.starts_with("**/")) return "start it with / or **/";
  if (text::contains(glob, "\\")) return "separate its folders with /";
  Glob made{.absolute = glob.starts_with('/')};
  for (const auto segment : text::split(glob, '/')) {
    if (segment == "..") return "write it without ..";
    if (segment != "**" && text::contains(segment, "**"))
      return "** stands for whole folders, as in /a/**/*.txt";
    if (segment.empty() || segment == ".") continue;
    made.segments.emplace_back(segment);
    made.folded.push_back(text::fold_case(segment));
  }
  globs_.push_back(std::move(made));
  return {};
}

Truth FileGlobs::match(std::string_view path, bool ignore_case) const {
  if (path.size() > kLongestPath) return Truth::doubt("is too long for a file path");
  if (path.find_first_of(std::string_view("\\\0", 2)) != std::string_view::npos) {
    return Truth::doubt("holds a backslash or a NUL");
  }
  const std::string folded_path = text::fold_case(path);
  const Segments exact = resolve(path);
  const Segments folded = resolve(folded_path);
  Truth any = false;
  for (const Glob& glob : globs_) {
    if (glob.absolute && !path.starts_with('/')) {
      any = any | Truth::doubt("is a relative path");
    } else if (covers(glob.folded, folded)) {
      if (ignore_case || covers(glob.segments, exact)) return true;
      any = Truth::doubt("matches only if letter case is ignored");
    }
  }
  return any;
}

}  // namespace callgate::policy
