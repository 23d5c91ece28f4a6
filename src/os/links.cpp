#include "callgate/os/links.h"

#include <climits>
#include <deque>
#include <filesystem>
#include <set>

#include "callgate/base/unicode.h"
#include "callgate/os/process.h"

namespace callgate::os {

namespace fs = std::filesystem;

namespace {

/// Some servers take a missing name for one that Unicode holds to be the same. This gives each such path.
std::vector<std::string> other_spellings(const Lookup& lookup) {
  constexpr std::size_t kMostListed = 100'000;
  std::vector<std::string> paths;
  if (lookup.exists) return paths;
  const fs::path missing = lookup.entries.back();
  const std::string name = text::composed(missing.filename());
  std::error_code unlisted;
  std::size_t listed = 0;
  for (fs::directory_iterator entry(missing.parent_path(), unlisted);
       entry != fs::directory_iterator() && ++listed < kMostListed; entry.increment(unlisted)) {
    if (entry->path() != missing && text::composed(entry->path().filename()) == name &&
        is_within(lookup.real, missing.string()))
      paths.push_back(entry->path().string() + lookup.real.substr(missing.string().size()));
  }
  return paths;
}

}  // namespace

Lookup::Lookup(const std::string& path) {
  fs::path reached = "/";
  const fs::path whole = fs::path(path).relative_path();
  std::deque<fs::path> rest(whole.begin(), whole.end());
  const auto with_rest = [&] {
    fs::path joined = reached;
    for (const fs::path& name : rest) joined /= name;
    return joined.lexically_normal().string();
  };
  while (!rest.empty() && exists) {
    const fs::path name = std::move(rest.front());
    rest.pop_front();
    if (name == "..") reached = reached.parent_path();
    if (name.empty() || name == "." || name == "..") continue;
    const std::string entry = entries.emplace_back(reached / name);
    is_certain = entries.size() < kMostEntries && entry.size() < PATH_MAX && entry != "/proc/self" &&
                 entry != "/proc/thread-self";
    std::error_code error;
    const fs::file_status status = fs::symlink_status(entry, error);
    const fs::path target = fs::is_symlink(status) ? fs::read_symlink(entry, error) : fs::path();
    exists = is_certain && !error;
    if (!exists || target.empty()) {
      reached = entry;
      continue;
    }
    if (target.is_absolute()) reached = "/";
    const fs::path names = target.relative_path();
    rest.insert(rest.begin(), names.begin(), names.end());
    aliases.push_back(with_rest());
  }
  real = with_rest();
}

std::optional<std::vector<std::string>> aliases_of(std::string_view path,
                                                   const std::vector<std::string>& folders) {
  const fs::path given = expand_home(path);
  // The kernel takes `..` after following a link, and many servers take it before.
  std::set<std::string> readings;
  for (const std::string& folder : given.is_absolute() ? std::vector<std::string>{"/"} : folders)
    readings.insert({folder / given, (folder / given).lexically_normal()});
  std::set<std::string> aliases;
  constexpr std::size_t kMostReadings = 64;
  std::vector<std::string> tried(readings.begin(), readings.end());
  for (std::size_t i = 0; i < tried.size(); ++i) {
    const Lookup lookup(tried[i]);
    if (!lookup.is_certain || i == kMostReadings) return std::nullopt;
    for (const std::string& other : other_spellings(lookup)) aliases.insert(tried.emplace_back(other));
    aliases.insert(lookup.aliases.begin(), lookup.aliases.end());
    if (!lookup.aliases.empty()) aliases.insert(lookup.real);
  }
  return std::vector(aliases.begin(), aliases.end());
}

std::string expand_home(std::string_view path) {
  const auto home = path == "~" || path.starts_with("~/") ? home_folder() : std::nullopt;
  return home ? *home + std::string(path.substr(1)) : std::string(path);
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace callgate::os
