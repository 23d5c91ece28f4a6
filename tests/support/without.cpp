// Runs a command as on a machine that lacks some of the kernel's means of confinement.
//   without namespaces|landlock|namespaces,landlock COMMAND...
#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

int main(int count, char** words) {
  if (count < 3) return 2;
  const std::string_view lacking = words[1];
  scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
  if (lacking.starts_with("namespaces")) {
    // Docker's usual profile does the same.
    const scmp_arg_cmp makes_one{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
    for (const int call : {SCMP_SYS(clone), SCMP_SYS(unshare)})
      seccomp_rule_add_array(rules, SCMP_ACT_ERRNO(EPERM), call, 1, &makes_one);
  }
  if (lacking.ends_with("landlock"))
    seccomp_rule_add_array(rules, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0, nullptr);
  if (seccomp_load(rules) == 0) execvp(words[2], words + 2);
  return 1;
}
