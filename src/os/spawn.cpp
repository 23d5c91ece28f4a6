#include "callgate/os/spawn.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/links.h"
#include "callgate/os/log.h"
#include "callgate/os/process.h"
#include "callgate/os/supervisor.h"
#include "confinement.h"

namespace callgate::os {
namespace {

// These steps are the command's own, and no other means of confining it would help.
constexpr const char* kEnter = "enter";
constexpr const char* kRun = "run";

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
  auto kept = environment_entries();
  std::erase_if(kept, [](const std::string& entry) {
    return entry.starts_with("CALLGATE_") || is_supervisor_variable(entry);
  });
  return kept;
}

std::vector<char*> as_c_list(std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) list[i] = words[i].data();
  return list;
}

std::runtime_error cannot_start(const std::string& program, std::string_view cause, std::string_view remedy) {
  // A whole command line given as one word may hold a secret.
  const auto space = program.find(' ');
  return std::runtime_error(fmt::format(
      "cannot start {}: {}; {}",
      text::quote(space == std::string::npos ? program : program.substr(0, space) + " ..."), cause,
      space == std::string::npos ? remedy : "give each word of the command as an argument of its own"));
}

/// Starts commands, each by the first of the kernel's means that can confine it.
class Starter {
 public:
  /// `become` is the last that the new process does.
  Starter(const Launch& launch, std::function<void(const Fork&)> become)
      : launch_(launch), become_(std::move(become)) {
    std::error_code gone;
    folder_ =
        launch.folder.empty() ? std::filesystem::current_path(gone).string() : absolute_path(launch.folder);
  }

  /// Returns the process, which has become the command unless `failure` is set.
  std::unique_ptr<Fork> start(const ProtectedPaths& paths) {
    using Means = KernelConfinement::Means;
    if (!launch_.sandbox.is_on) return run();
    check(paths);
    const std::string& name = launch_.command.front();
    const std::string program =
        find_program(text::contains(name, "/") ? (std::filesystem::path(folder_) / name).string() : name);
    std::vector<std::string> causes;
    for (const Means means : {Means::namespaces, Means::landlock}) {
      try {
        confinement = std::make_unique<KernelConfinement>(means, launch_, program, paths);
        auto process = run();
        static std::atomic_flag is_told;
        if (!causes.empty() && !is_told.test_and_set())
          log::info(
              "commands are confined by Landlock alone ({}), so they cannot add files to the folders that "
              "lead to callgate's own",
              causes.front());
        return process;
      } catch (const std::runtime_error& error) {
        causes.emplace_back(error.what());
      }
    }
    throw cannot_start(name, fmt::format("it cannot be confined ({})", text::join(causes, ", and ")),
                       "allow user namespaces or use Linux 6.12 or later; or, to run it unconfined, give "
                       "`sandbox: off` or --sandbox off");
  }

  std::unique_ptr<KernelConfinement> confinement;
  std::optional<Fork::Failure> failure;

 private:
  /// Finds the faults that no means would get round.
  void check(const ProtectedPaths& paths) const {
    const std::string& name = launch_.command.front();
    const Sandbox& sandbox = launch_.sandbox;
    if (sandbox.limits_writing() && Ruleset::version() == 0)
      throw cannot_start(name, "its sandbox lists paths, which takes Landlock",
                         "use Linux 5.13 or later with landlock in `lsm=`, or remove `read` and `write`");
    for (const auto& listed : {sandbox.read, sandbox.write}) {
      for (const std::string& path : listed.value_or(std::vector<std::string>())) {
        if (!Lookup(path).exists)
          throw cannot_start(name, "its sandbox lists " + path + ", which is missing", "create it");
      }
    }
    const std::string state = paths.state.empty() ? "" : Lookup(paths.state).real;
    const std::string folder = Lookup(folder_).real;
    const std::string home = Lookup(home_folder().value_or("/")).real;
    if (!state.empty() &&
        (home == state || (is_within(folder, state) && !(is_within(home, state) && is_within(folder, home)))))
      throw cannot_start(name, "it would run in the state folder " + state + ", which is hidden from it",
                         "keep the state in a folder of its own");
  }

  std::unique_ptr<Fork> run() {
    auto process =
        std::make_unique<Fork>(SIGCHLD | (confinement ? confinement->flags() : 0), [this](const Fork& fork) {
          // It leads a group, and has no terminal to type into.
          fork.require(setsid(), "make a session");
          // A folder that was inherited does not have the mounts, but may be one whose path cannot be
          // followed.
          if (chdir(folder_.c_str()) != 0 && !launch_.folder.empty())
            fork.require(-1, kEnter, folder_.c_str());
          if (confinement) confinement->enter(fork);
          become_(fork);
        });
    if (confinement) confinement->prepare(process->pid());
    failure = process->start();
    if (failure && failure->step != kRun && failure->step != kEnter)
      throw std::runtime_error(failure->describe());
    return process;
  }

  const Launch& launch_;
  std::function<void(const Fork&)> become_;
  std::string folder_;
};

}  // namespace

Spawned spawn(Launch launch, const ProtectedPaths& paths) {
  if (!launch.environment) launch.environment = own_environment();
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = make_pipe();
  const std::array streams{input[0].get(), output[1].get(), errors[1].get()};
  const auto words = as_c_list(launch.command);
  const auto variables = as_c_list(*launch.environment);
  Starter starter(launch, [&](const Fork& fork) {
    for (int number = 0; number < 3; ++number) fork.require(dup2(streams[number], number), kRun);
    fork.require(close_range(3, ~0U, CLOSE_RANGE_CLOEXEC), kRun);
    for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    fork.require(execvpe(words[0], words.data(), variables.data()), kRun);
  });
  const auto process = starter.start(paths);
  if (const auto& failure = starter.failure) {
    const bool is_narrowed = failure->error == EACCES && launch.sandbox.is_on && launch.sandbox.read;
    throw cannot_start(
        launch.command.front(), failure->step == kRun ? describe_error(failure->error) : failure->describe(),
        is_narrowed ? "add the folders of the program and its interpreter to the sandbox's `read`"
                    : "check that it is installed, or give its full path");
  }
  Spawned child{.input = without_blocking(std::move(input[1])),
                .output = without_blocking(std::move(output[0])),
                .errors = without_blocking(std::move(errors[0])),
                .kill_pipe = make_pipe(),
                .confinement = std::move(starter.confinement)};
  child.pid = process->release();
  kill_on_close(child.kill_pipe, child.pid);
  return child;
}

void check_sandbox(const Launch& launch, const ProtectedPaths& paths) {
  if (launch.sandbox.is_on) Starter(launch, [](const Fork& /*fork*/) {}).start(paths);
}

std::map<std::string, std::string> basic_environment() {
  std::map<std::string, std::string> variables;
  for (const char* name : {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "USER", "LOGNAME"}) {
    if (const auto value = environment(name)) variables[name] = *value;
  }
  return variables;
}

std::string find_program(const std::string& program) {
  if (text::contains(program, "/")) return access(program.c_str(), X_OK) == 0 ? program : "";
  const std::string path = environment("PATH").value_or("/bin:/usr/bin");
  for (const auto folder : text::split(path, ':')) {
    std::string file = find_program(fmt::format("{}/{}", folder.empty() ? "." : folder, program));
    if (std::error_code gone; !file.empty() && !std::filesystem::is_directory(file, gone)) return file;
  }
  return {};
}

void adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

}  // namespace callgate::os
