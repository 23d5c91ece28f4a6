#include "confinement.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "callgate/os/links.h"
#include "callgate/os/process.h"
#include "narrowing.h"

namespace callgate::os {
namespace {

std::string home_of(const Launch& launch) {
  std::string home = home_folder().value_or("/");
  for (const std::string& variable : launch.environment.value_or(std::vector<std::string>())) {
    if (variable.starts_with("HOME=/")) home = variable.substr(variable.find('/'));
  }
  return Lookup(home).real;
}

/// What this user cannot make, no command can make either.
void make_if_possible(const std::string& folder) {
  try {
    make_private_folder(folder);
  } catch (const std::runtime_error&) {
    return;
  }
}

/// Landlock closes each folder on the way to a protected path to new entries. If that is true of the home
/// folder anyway, what will be wanted in it is made now. If not, an unused config folder is not worth that.
Layout layout_for_landlock(ProtectedPaths paths, const std::string& home) {
  const std::string config_folder = paths.config_folder;
  if (!Lookup(config_folder).exists) paths.config_folder.clear();
  Layout layout(paths);
  if (!layout.on_the_way.contains(home)) return layout;
  paths.config_folder = config_folder;
  make_if_possible(config_folder);
  for (const char* for_downloads : {"/.cache", "/.npm", "/.local/share"})
    make_if_possible(home + for_downloads);
  return Layout(paths);
}

/// Root keeps about what Docker leaves it. With the others it could undo the mounts, or read other processes
/// in spite of Landlock. Any other user has none once it runs a program.
void keep_usual_capabilities(const Fork& fork) {
  fork.require(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), "give up capabilities");
  if (geteuid() != 0) return;
  std::uint32_t usual = 0;
  for (const unsigned capability :
       {CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID, CAP_KILL, CAP_SETGID, CAP_SETUID, CAP_SETPCAP,
        CAP_NET_BIND_SERVICE, CAP_NET_RAW, CAP_SYS_CHROOT, CAP_AUDIT_WRITE, CAP_SETFCAP})
    usual |= 1U << capability;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  fork.require(syscall(SYS_capget, &header, sets.data()), "give up capabilities");
  sets = {{{.effective = sets[0].effective & usual, .permitted = sets[0].permitted & usual}}};
  fork.require(syscall(SYS_capset, &header, sets.data()), "give up capabilities");
}

/// Where Landlock cannot stop signals, the command gets a PID namespace. Its first process must reap orphans,
/// and ignores signals, so that is a process of ours. Only its child returns.
void become_init(const Fork& fork) {
  // The kernel refuses this if parts of /proc are masked. The one that is there then stays.
  mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
  const pid_t command = fork.require(_Fork(), "make a process");
  if (command == 0) return;
  prctl(PR_SET_DUMPABLE, 0);
  closefrom(0);
  int status = 0;
  while (wait(&status) != command) {
  }
  _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace

KernelConfinement::KernelConfinement(Means means, const Launch& launch, const std::string& program,
                                     const ProtectedPaths& paths)
    : paths_(paths) {
  const Sandbox& sandbox = launch.sandbox;
  const bool stops_signals = Ruleset::version() >= Ruleset::kStopsSignals;
  if (means == Means::landlock && !stops_signals)
    throw std::runtime_error("the Landlock of Linux 6.12 or later is not available");
  const std::string home = home_of(launch);
  make_if_possible(paths.state);
  const Lookup state(paths.state);
  if (!paths.state.empty() && is_within(home, state.real) && home != state.real) {
    make_if_possible(home);
    options_.home = home;
  }
  if (means == Means::landlock) {
    exclusions_.emplace(layout_for_landlock(paths, home), options_.home);
  } else if (paths.state.empty() || !state.exists) {
    throw std::runtime_error("cannot create the state folder " + paths.state);
  }
  if (sandbox.limits_writing()) {
    auto& writable = options_.writable.emplace();
    for (const std::string& path : sandbox.write.value_or(std::vector<std::string>()))
      writable.push_back(Lookup(path).real);
    std::ranges::sort(writable);
    if (std::ranges::count(writable, "/") > 0) options_.writable.reset();
  }
  if (sandbox.limits_writing() || (!sandbox.network && stops_signals)) {
    rules_ = narrowing_rules(sandbox, program);
  } else if (stops_signals && !exclusions_) {
    rules_.emplace(0);
  }
  if (!sandbox.network) filter_ = no_network_filter();
}

int KernelConfinement::flags() const {
  if (exclusions_) return 0;
  return CLONE_NEWUSER | CLONE_NEWNS | (Ruleset::version() < Ruleset::kStopsSignals ? CLONE_NEWPID : 0);
}

void KernelConfinement::prepare(pid_t pid) {
  if (exclusions_) return;
  const bool had_config_folder = Lookup(paths_.config_folder).exists;
  mounts_.emplace(pid, Layout(paths_), options_);
  if (had_config_folder) return;
  // Only what exists can be mounted on.
  make_if_possible(paths_.config_folder);
  mounts_->renew(Layout(paths_));
}

void KernelConfinement::enter(const Fork& fork) const {
  if ((flags() & CLONE_NEWPID) != 0) {
    become_init(fork);
    if (rules_) rules_->grant("/proc", Ruleset::kRead);
  }
  keep_usual_capabilities(fork);
  fork.require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
  if (exclusions_) fork.require(exclusions_->rules.enforce(), "use Landlock");
  if (rules_) fork.require(rules_->enforce(), "use Landlock");
  if (filter_.empty()) return;
  const sock_fprog program{static_cast<unsigned short>(filter_.size()),
                           const_cast<sock_filter*>(filter_.data())};
  fork.require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "use seccomp");
}

void KernelConfinement::renew(const Layout& layout) {
  if (exclusions_) exclusions_->check(layout);
  if (mounts_) mounts_->renew(layout);
}

}  // namespace callgate::os
