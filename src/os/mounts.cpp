#include "mounts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "callgate/base/units.h"
#include "callgate/os/links.h"

namespace callgate::os {
namespace {

bool write_at_once(const std::string& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && write(file.get(), text.data(), text.size()) >= 0;
}

/// Each id stays what it is. Root may map them all, and so keeps its access to others' files.
void map_ids(const std::string& process, const char* map, unsigned own) {
  std::string all;
  std::ifstream ours(fmt::format("/proc/self/{}", map));
  for (std::string first, outer, count; ours >> first >> outer >> count;)
    all += fmt::format("{0} {0} {1}\n", first, count);
  if (geteuid() == 0 && write_at_once(process + map, all)) return;
  if (!write_at_once(process + "setgroups", "deny") ||
      !write_at_once(process + map, fmt::format("{0} {0} 1\n", own)))
    fail("cannot map ids in a user namespace");
}

Descriptor copy_tree(const Fork& fork, int folder, const char* path) {
  return Descriptor(fork.require(
      open_tree(folder, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW),
      "bind", path));
}

void attach(const Fork& fork, const Descriptor& tree, int folder, const char* path) {
  fork.require(move_mount(tree.get(), "", folder, path, MOVE_MOUNT_F_EMPTY_PATH), "mount on", path);
}

int set_flags(int folder, const char* path, unsigned where, std::uint64_t set, std::uint64_t cleared = 0) {
  mount_attr flags{.attr_set = set, .attr_clr = cleared};
  return mount_setattr(folder, path, where, &flags, sizeof(flags));
}

bool is_mount_point(int folder, const char* path) {
  struct statx facts{};
  return statx(folder, path, AT_SYMLINK_NOFOLLOW, 0, &facts) == 0 &&
         (facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void cover(const Fork& fork, const Layout::Target& target) {
  const char* path = target.path.c_str();
  struct stat seen{};
  // If another file is there by now, the watch brings another layout.
  if (lstat(path, &seen) != 0 || FileId(seen.st_dev, seen.st_ino) != target.id) return;
  if (target.is_hidden && target.is_folder) {
    fork.require(mount("tmpfs", path, "tmpfs", MS_RDONLY, "mode=0"), "hide", path);
    return;
  }
  struct statvfs disk{};
  if (!target.is_hidden && is_mount_point(AT_FDCWD, path) && statvfs(path, &disk) == 0 &&
      (disk.f_flag & ST_RDONLY) != 0)
    return;
  // Where devices are forbidden, not even root can open /dev/null.
  const Descriptor tree = copy_tree(fork, AT_FDCWD, target.is_hidden ? "/dev/null" : path);
  fork.require(set_flags(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV),
               "protect", path);
  attach(fork, tree, AT_FDCWD, path);
}

void protect(const Fork& fork, const Layout& layout, int mirror) {
  for (const std::string& path : layout.on_the_way) {
    const char* in_mirror = path.c_str() + 1;
    if (!is_mount_point(mirror, in_mirror))
      attach(fork, copy_tree(fork, mirror, in_mirror), mirror, in_mirror);
  }
  for (const Layout::Target& target : layout.targets) cover(fork, target);
}

constexpr const char* kSshSettings = "/etc/ssh/ssh_config.d";

/// To any other user, root's files seem to be nobody's, and ssh refuses to include those. So it gets copies.
std::map<std::string, std::string> read_ssh_settings() {
  std::map<std::string, std::string> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(kSshSettings, absent)) {
    if (geteuid() != 0 && entry.is_regular_file(absent) && access(entry.path().c_str(), R_OK) == 0)
      files[entry.path()] = read_file(entry.path(), kMiB);
  }
  return files;
}

void place_ssh_settings(const Fork& fork, const std::map<std::string, std::string>& files) {
  if (files.empty()) return;
  fork.require(mount("tmpfs", kSshSettings, "tmpfs", 0, "mode=755"), "copy", kSshSettings);
  for (const auto& [path, content] : files) {
    const Descriptor copy(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR));
    fork.require(write(copy.get(), content.data(), content.size()), "copy", path.c_str());
  }
}

/// Landlock does not govern modes, owners or times, and before Linux 6.2 not truncation either.
void make_read_only_but(const Fork& fork, const std::vector<std::string>& writable) {
  for (const std::string& path : writable)
    attach(fork, copy_tree(fork, AT_FDCWD, path.c_str()), AT_FDCWD, path.c_str());
  fork.require(set_flags(AT_FDCWD, "/", AT_RECURSIVE, MOUNT_ATTR_RDONLY), "protect", "/");
  // The kernel refuses this for a mount that was read-only before.
  for (const std::string& path : writable) {
    if (set_flags(AT_FDCWD, path.c_str(), AT_RECURSIVE, 0, MOUNT_ATTR_RDONLY) != 0)
      set_flags(AT_FDCWD, path.c_str(), 0, 0, MOUNT_ATTR_RDONLY);
  }
}

}  // namespace

Mounts::Mounts(pid_t pid, const Layout& layout, const Options& options) : state_(layout.state.id) {
  const std::string process = fmt::format("/proc/{}/", pid);
  map_ids(process, "uid_map", geteuid());
  map_ids(process, "gid_map", getegid());
  users_ = Descriptor(open((process + "ns/user").c_str(), O_RDONLY | O_CLOEXEC));
  mounts_ = Descriptor(open((process + "ns/mnt").c_str(), O_RDONLY | O_CLOEXEC));
  // This reserves the number under which the mirror is left.
  mirror_ = Descriptor(open("/", O_PATH | O_CLOEXEC));
  if (!users_ || !mounts_ || !mirror_) fail("cannot open a namespace");

  const char* state = layout.state.path.c_str();
  const char* home = options.home.c_str();
  const auto way_home = Lookup(options.home).entries;
  const auto ssh_settings = read_ssh_settings();
  run_inside([&](const Fork& fork) {
    place_ssh_settings(fork, ssh_settings);
    if (options.writable) make_read_only_but(fork, *options.writable);
    const Descriptor home_tree = *home != '\0' ? copy_tree(fork, AT_FDCWD, home) : Descriptor();
    fork.require(dup3(copy_tree(fork, AT_FDCWD, "/").get(), mirror_.get(), O_CLOEXEC), "keep a mount");
    attach(fork, mirror_, AT_FDCWD, state);
    fork.require(mount("tmpfs", state, "tmpfs", 0, "mode=100"), "hide", state);
    for (const std::string& folder : way_home) mkdir(folder.c_str(), S_IXUSR);
    if (home_tree) attach(fork, home_tree, AT_FDCWD, home);
    fork.require(set_flags(AT_FDCWD, state, 0, MOUNT_ATTR_RDONLY), "hide", state);
    protect(fork, layout, mirror_.get());
  });
}

void Mounts::renew(const Layout& layout) const {
  if (layout.state.id != state_) throw std::runtime_error("the state folder has been replaced");
  run_inside([&](const Fork& fork) { protect(fork, layout, mirror_.get()); });
}

void Mounts::run_inside(const std::function<void(const Fork&)>& work) const {
  Fork helper(CLONE_FILES, [&](const Fork& fork) {
    fork.require(setns(users_.get(), CLONE_NEWUSER), "enter a user namespace");
    fork.require(setns(mounts_.get(), CLONE_NEWNS), "enter a mount namespace");
    work(fork);
  });
  if (const auto failure = helper.start()) throw std::runtime_error(failure->describe());
}

}  // namespace callgate::os
