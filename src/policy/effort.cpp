#include "callgate/policy/effort.h"

#include <re2/re2.h>

#include "callgate/policy/listing.h"

namespace callgate::policy {
namespace {

std::size_t weight_of(const Condition& condition) {
  constexpr std::size_t kSearch = 4;
  constexpr std::size_t kManyPatterns = 40;
  // Following links takes system calls.
  constexpr std::size_t kPath = 400;
  if (condition.regex) return static_cast<std::size_t>(condition.regex->ProgramSize());
  if (condition.op->test == Test::path) return kPath;
  return condition.op->test >= Test::secret ? kManyPatterns : kSearch;
}

std::size_t bytes_at(const Path& path, json::Value args) {
  constexpr std::size_t kEachValue = 16;
  std::size_t bytes = 0;
  walk(path, args, [&bytes](const Found& found) {
    for (const json::Node* node = &found.value.node(); node != found.value.node().next(); ++node)
      bytes += kEachValue + json::Value(node).string().size();
    return true;
  });
  return bytes;
}

std::size_t effort_of(const std::vector<Condition>& conditions, json::Value args) {
  std::size_t effort = 0;
  for (const Condition& condition : conditions) {
    for (const Path& path : condition.paths)
      effort += path.root == Path::Root::args ? weight_of(condition) * bytes_at(path, args) : 0;
  }
  return effort;
}

}  // namespace

std::size_t effort_for(Files files, std::string_view tool, json::Value args) {
  std::size_t effort = 0;
  for (const File* file : files) {
    for (const ToolEntry* entry : entries_for(*file, tool)) {
      for (const Rule& rule : entry->rules) {
        effort += effort_of(rule.guard, args) + effort_of(rule.requirements, args);
        if (effort > kBriefEffort) return effort;
      }
    }
  }
  return effort;
}

}  // namespace callgate::policy
