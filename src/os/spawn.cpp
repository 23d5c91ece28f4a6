#include "callgate/os/spawn.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/supervisor.h"

namespace callgate::os {
namespace {

/// The end to read, and the end to write.
std::array<Descriptor, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor without_blocking(Descriptor descriptor) {
  fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
  return descriptor;
}

/// When one end of a pipe closes, Linux signals the owner of the other. Nothing else ever happens on this
/// one.
void kill_on_close(const std::array<Descriptor, 2>& kill_pipe, pid_t group) {
  for (const Descriptor& end : kill_pipe) {
    fcntl(end.get(), F_SETOWN, -group);
    fcntl(end.get(), F_SETSIG, SIGKILL);
    fcntl(end.get(), F_SETFL, O_ASYNC);
  }
}

std::vector<std::string> own_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("CALLGATE_") && !is_supervisor_variable(*entry))
      kept.emplace_back(*entry);
  }
  return kept;
}

std::vector<char*> as_c_list(std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) list[i] = words[i].data();
  return list;
}

class SpawnOptions {
 public:
  SpawnOptions(const std::array<int, 3>& streams, const std::string& folder) {
    posix_spawn_file_actions_init(&actions);
    if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    for (int number = 0; number < 3; ++number)
      posix_spawn_file_actions_adddup2(&actions, streams.at(number), number);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

}  // namespace

Spawned spawn(Launch launch) {
  std::vector<std::string>& command = launch.command;
  if (!launch.environment) launch.environment = own_environment();
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = make_pipe();
  Spawned child{.input = without_blocking(std::move(input[1])),
                .output = without_blocking(std::move(output[0])),
                .errors = without_blocking(std::move(errors[0])),
                .kill_pipe = make_pipe()};
  const auto words = as_c_list(command);
  const SpawnOptions options({input[0].get(), output[1].get(), errors[1].get()}, launch.folder);
  if (const int cause = posix_spawnp(&child.pid, words[0], &options.actions, &options.attributes,
                                     words.data(), as_c_list(*launch.environment).data());
      cause != 0) {
    // A whole command line given as one word may hold a secret.
    const auto space = command[0].find(' ');
    throw std::runtime_error(fmt::format(
        "cannot start {}: {}; {}",
        text::quote(space == std::string::npos ? command[0] : command[0].substr(0, space) + " ..."),
        describe_error(cause),
        space == std::string::npos ? "check that it is installed, or give its full path"
                                   : "give each word of the command as an argument of its own"));
  }
  kill_on_close(child.kill_pipe, child.pid);
  return child;
}

std::map<std::string, std::string> basic_environment() {
  std::map<std::string, std::string> variables;
  for (const char* name : {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "USER", "LOGNAME"}) {
    if (const auto value = environment(name)) variables[name] = *value;
  }
  return variables;
}

bool is_runnable(const std::string& program) {
  if (text::contains(program, "/")) return access(program.c_str(), X_OK) == 0;
  const std::string path = environment("PATH").value_or("/bin:/usr/bin");
  const auto folders = text::split(path, ':');
  return std::ranges::any_of(folders, [&program](std::string_view folder) {
    return is_runnable(fmt::format("{}/{}", folder.empty() ? "." : folder, program));
  });
}

void adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

}  // namespace callgate::os
