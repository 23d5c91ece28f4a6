#pragma once

#include <linux/filter.h>

#include <optional>
#include <vector>

#include "callgate/os/spawn.h"
#include "landlock.h"
#include "mounts.h"

namespace callgate::os {

/// Confines one command by one of the kernel's means. Its functions throw std::runtime_error.
class KernelConfinement final : public Confinement {
 public:
  enum class Means : std::uint8_t { namespaces, landlock };

  /// `program` is the file that the command runs. `paths` must last until prepare().
  KernelConfinement(Means means, const Launch& launch, const std::string& program,
                    const ProtectedPaths& paths);

  /// Those of clone(2) that the command's process needs.
  [[nodiscard]] int flags() const;
  /// Sets up that process from outside, while it waits.
  void prepare(pid_t pid);
  /// That process calls it last, before it becomes the command.
  void enter(const Fork& fork) const;

  void renew(const Layout& layout) override;
  [[nodiscard]] bool covers_absent_files() const override { return exclusions_.has_value(); }

 private:
  const ProtectedPaths& paths_;
  Mounts::Options options_;
  std::optional<Mounts> mounts_;
  std::optional<Exclusions> exclusions_;
  std::optional<Ruleset> rules_;
  std::vector<sock_filter> filter_;
};

}  // namespace callgate::os
