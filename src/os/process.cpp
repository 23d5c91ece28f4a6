#include "callgate/os/process.h"

#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <poll.h>
#include <pwd.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace callgate::os {
namespace {

/// One field of a user's entry in the system's database. Any thread may ask, which getpwuid() does not allow.
std::optional<std::string> look_up_user(uid_t user, char* passwd::* field) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> texts{};
  if (getpwuid_r(user, &entry, texts.data(), texts.size(), &found) != 0 || found == nullptr)
    return std::nullopt;
  return entry.*field;
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void raise_descriptor_limit() {
  // Children inherit the limit, and some loop over all of it.
  constexpr rlim_t kEnough = 1U << 20U;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &limit);
}

NonBlocking::NonBlocking(int fd) : fd_(fd), flags_(fcntl(fd, F_GETFL)) {
  fcntl(fd_, F_SETFL, flags_ | O_NONBLOCK);
}

NonBlocking::~NonBlocking() {
  fcntl(fd_, F_SETFL, flags_);
}

Descriptor NonBlocking::copy() const {
  return Descriptor(fcntl(fd_, F_DUPFD_CLOEXEC, 0));
}

bool NonBlocking::is_hung_up() const {
  pollfd probe{fd_, static_cast<short>(fd_ == STDIN_FILENO ? POLLRDHUP : 0), 0};
  return poll(&probe, 1, 0) > 0;
}

void fill_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return;
  }
}

void keep_some_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 16 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 32 * kMebibyte);
}

std::string program_file() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

std::vector<std::string> environment_entries() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

bool has_display() {
  return environment("DISPLAY") || environment("WAYLAND_DISPLAY");
}

void open_in_browser(const std::string& url) {
  if (!environment("BROWSER") && !has_display()) return;
  std::string program = environment("BROWSER").value_or("xdg-open");
  std::string argument = url;
  const std::array<char*, 3> words{program.data(), argument.data(), nullptr};
  // Unlike a server, a browser must outlive this process, and keep off its terminal.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t pid = 0;
  std::ignore = posix_spawnp(&pid, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
}

std::optional<unsigned> owner_of(const std::string& path) {
  struct stat found{};
  return stat(path.c_str(), &found) == 0 ? std::optional(found.st_uid) : std::nullopt;
}

void become_owner_of(const std::string& folder) {
  struct stat found{};
  if (stat(folder.c_str(), &found) != 0 || found.st_uid == geteuid()) return;
  std::ignore = who_runs_this();
  if (setgroups(0, nullptr) != 0 || setgid(found.st_gid) != 0 || setuid(found.st_uid) != 0)
    fail("cannot act as the owner of " + folder);
}

std::string who_runs_this() {
  static const uid_t first = geteuid();
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string name = look_up_user(first, &passwd::pw_name).value_or("uid " + std::to_string(first));
  const auto sudoer = environment("SUDO_USER");
  return name + "@" + host.data() + (sudoer ? " (sudo by " + *sudoer + ")" : "");
}

std::optional<std::string> home_folder() {
  if (auto home = environment("HOME"); home && !home->empty()) return home;
  // Some MCP clients start their servers with almost no environment.
  return look_up_user(geteuid(), &passwd::pw_dir);
}

}  // namespace callgate::os
