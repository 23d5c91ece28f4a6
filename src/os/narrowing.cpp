#include "narrowing.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace callgate::os {

Ruleset narrowing_rules(const Sandbox& sandbox, const std::string& program) {
  // A Unix socket can lead to Docker, D-Bus or a name server, and so round any narrowing.
  Ruleset rules(Ruleset::kConnect | Ruleset::kMove | (sandbox.read ? Ruleset::kRead : 0) |
                (sandbox.limits_writing() ? Ruleset::kWrite : 0));
  if (!sandbox.limits_writing()) rules.grant("/", Ruleset::kMove);
  for (const char* path : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf",
                           "/proc", "/sys", "/dev/random", "/dev/urandom", program.c_str()})
    rules.grant(path, Ruleset::kRead);
  for (const char* path : {"/dev/null", "/dev/zero", "/dev/full"}) rules.grant(path, Ruleset::kAll);
  for (const char* resolver : {"/run/systemd/resolve", "/run/nscd"}) {
    if (sandbox.network) rules.grant(resolver, Ruleset::kConnect);
  }
  const auto grant = [&rules](const std::optional<std::vector<std::string>>& paths, Ruleset::Rights rights) {
    for (const std::string& path : paths.value_or(std::vector<std::string>())) {
      if (access(path.c_str(), F_OK) != 0) fail("the sandbox lists " + path);
      rules.grant(path.c_str(), rights);
    }
  };
  grant(sandbox.read, Ruleset::kRead);
  grant(sandbox.write, Ruleset::kAll);
  return rules;
}

std::vector<sock_filter> no_network_filter() {
  const std::unique_ptr<void, void (*)(void*)> rules(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  const auto refuse_family = [&rules](scmp_compare test, scmp_datum_t family) {
    const scmp_arg_cmp first{0, test, family};
    return seccomp_rule_add_array(rules.get(), SCMP_ACT_ERRNO(ENETDOWN), SCMP_SYS(socket), 1, &first);
  };
  int errors = refuse_family(SCMP_CMP_GT, AF_NETLINK);
  for (scmp_datum_t family = AF_UNIX + 1; family < AF_NETLINK; ++family)
    errors |= refuse_family(SCMP_CMP_EQ, family);
  // io_uring makes sockets without that system call.
  errors |= seccomp_rule_add_array(rules.get(), SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0, nullptr);

  const Descriptor file(memfd_create("filter", MFD_CLOEXEC));
  errors |= seccomp_export_bpf(rules.get(), file.get());
  std::vector<sock_filter> filter(BPF_MAXINSNS);
  const auto size = pread(file.get(), filter.data(), filter.size() * sizeof(sock_filter), 0);
  if (errors != 0 || size <= 0) throw std::runtime_error("libseccomp cannot make a filter");
  filter.resize(static_cast<std::size_t>(size) / sizeof(sock_filter));
  return filter;
}

}  // namespace callgate::os
