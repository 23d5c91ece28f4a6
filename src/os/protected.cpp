#include "callgate/os/protected.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "callgate/base/crypto.h"
#include "callgate/os/links.h"
#include "inotify.h"

namespace callgate::os {
namespace {

std::string parent_of(const std::string& path) {
  return std::filesystem::path(path).parent_path();
}

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> files;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

std::string links_folder(const std::string& state) {
  return state + "/protected-v1";
}

}  // namespace

void ProtectedPaths::announce() const {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostLinks = 2000;
  const fs::path folder = links_folder(state);
  std::error_code ignored;
  fs::create_directory(folder, ignored);
  std::size_t links = 0;
  for (const auto& link : fs::directory_iterator(folder, ignored))
    links += link.exists(ignored) || !fs::remove(link, ignored) ? 1 : 0;
  for (const std::string& path : reloaded) {
    if (fs::is_regular_file(path, ignored) && Lookup(path).is_certain && ++links <= kMostLinks)
      fs::create_symlink(path, folder / crypto::to_hex(crypto::sha256(path)), ignored);
  }
}

Layout::Layout(const ProtectedPaths& paths) {
  const auto add = [&](const std::string& path, bool is_hidden) {
    Lookup lookup(path);
    if (path.empty() || !lookup.is_certain || lookup.entries.empty()) return;
    const std::string last = std::move(lookup.entries.back());
    lookup.entries.pop_back();
    struct stat facts{};
    if (!lookup.exists || stat(lookup.real.c_str(), &facts) != 0) {
      absent.insert(last);
      if (paths.reloaded.contains(path) && access(parent_of(last).c_str(), W_OK) == 0) unguarded = path;
    } else if (S_ISCHR(facts.st_mode)) {
      // A policy that was read from /dev/null or a terminal is no reason to take that away.
      return;
    } else {
      targets.push_back({lookup.real, {facts.st_dev, facts.st_ino}, S_ISDIR(facts.st_mode), is_hidden});
    }
    on_the_way.insert(lookup.entries.begin(), lookup.entries.end());
  };
  add(paths.state, true);
  if (!targets.empty() && targets.front().is_folder) state = targets.front();
  add(paths.config_folder, false);
  for (const std::string& path : paths.read_only) add(path, false);
  if (std::error_code ignored; !state.path.empty()) {
    for (const auto& link : std::filesystem::directory_iterator(links_folder(state.path), ignored)) {
      const std::string path = std::filesystem::read_symlink(link, ignored);
      if (!paths.reloaded.contains(path)) add(path, false);
    }
  }
  for (const std::string& path : paths.hidden) add(path, true);
  for (const std::string& pattern : paths.hidden_patterns) {
    add(pattern, true);
    for (const std::string& path : files_matching(pattern)) add(path, true);
  }
}

LayoutWatch::LayoutWatch() : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!events_) fail("cannot watch callgate's files; raise the sysctl fs.inotify.max_user_instances");
}

Layout LayoutWatch::follow(const ProtectedPaths& paths) {
  // A change that comes before its folder is watched shows in the next layout.
  for (;;) {
    Layout layout(paths);
    const std::size_t watched = names_.size();
    const auto watch = [this](const std::string& path) {
      const int folder =
          inotify_add_watch(events_.get(), parent_of(path).c_str(), IN_CREATE | IN_DELETE | IN_MOVE);
      if (folder >= 0) names_.emplace(folder, std::filesystem::path(path).filename());
      if (folder < 0 && errno == ENOSPC)
        fail("cannot watch callgate's files; raise the sysctl fs.inotify.max_user_watches");
    };
    for (const Layout::Target& target : layout.targets) watch(target.path);
    for (const std::string& path : layout.on_the_way) watch(path);
    for (const std::string& path : layout.absent) watch(path);
    if (!layout.state.path.empty()) watch(links_folder(layout.state.path) + "/*");
    if (names_.size() == watched) return layout;
  }
}

bool LayoutWatch::has_changes() {
  bool has_any = false;
  read_events(events_.get(), [&](const inotify_event& event, const char* name) {
    has_any |= (event.mask & IN_Q_OVERFLOW) != 0;
    for (auto each = names_.lower_bound({event.wd, ""}); each != names_.end() && each->first == event.wd;
         ++each)
      has_any |= each->second == name || fnmatch(each->second.c_str(), name, 0) == 0;
  });
  return has_any;
}

}  // namespace callgate::os
