#include "landlock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "callgate/os/links.h"

namespace callgate::os {
namespace {

using Rights = Ruleset::Rights;

constexpr Rights kWriteFile = 1U << 1U;
constexpr Rights kTruncate = 1U << 14U;

Rights known_rights() {
  const int version = Ruleset::version();
  return Ruleset::kAll & ~(version < 2 ? Ruleset::kMove : 0) & ~(version < 3 ? kTruncate : 0) &
         ~(version < 9 ? Ruleset::kConnect : 0);
}

std::optional<FileId> id_unless_link(const std::string& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || S_ISLNK(facts.st_mode)) return std::nullopt;
  return FileId(facts.st_dev, facts.st_ino);
}

Rights forbidden_by(const Layout::Target& target) {
  return target.is_hidden ? Ruleset::kAll & ~Ruleset::kList : Ruleset::kWrite;
}

}  // namespace

int Ruleset::version() {
  constexpr unsigned kAskVersion = 1;
  static const long kVersion = std::max(syscall(SYS_landlock_create_ruleset, nullptr, 0, kAskVersion), 0L);
  return static_cast<int>(kVersion);
}

Ruleset::Ruleset(Rights governed) : governed_(governed & known_rights()) {
  constexpr std::uint64_t kAbstractSockets = 1;
  constexpr std::uint64_t kSignals = 2;
  const std::uint64_t scopes = kSignals | ((governed & kConnect) != 0 ? kAbstractSockets : 0);
  const struct {
    Rights files;
    Rights ports;
    std::uint64_t scopes;
  } attributes{governed_, 0, version() >= kStopsSignals ? scopes : 0};
  rules_ =
      Descriptor(static_cast<int>(syscall(SYS_landlock_create_ruleset, &attributes, sizeof(attributes), 0)));
  if (!rules_) fail("cannot use Landlock");
}

bool Ruleset::grant(const char* path, Rights rights) const {
  constexpr int kPathRule = 1;
  constexpr Rights kOfFiles = kExecute | kReadFile | kWriteFile | kTruncate | kConnect;
  const Descriptor file(open(path, O_PATH | O_CLOEXEC));
  struct stat facts{};
  if (!file || fstat(file.get(), &facts) != 0) return false;
  const struct [[gnu::packed]] {
    Rights rights;
    std::int32_t beneath;
  } rule{rights & governed_ & (S_ISDIR(facts.st_mode) ? kAll : kOfFiles), file.get()};
  return syscall(SYS_landlock_add_rule, rules_.get(), kPathRule, &rule, 0) == 0;
}

long Ruleset::enforce() const {
  return syscall(SYS_landlock_restrict_self, rules_.get(), 0);
}

Exclusions::Exclusions(const Layout& layout, const std::string& home) {
  grant_around(layout, "/", Ruleset::kAll);
  if (!home.empty()) grant_around(layout, home, Ruleset::kAll);
}

void Exclusions::grant_around(const Layout& layout, const std::string& path, Rights most) {
  const auto id = id_unless_link(path);
  if (!id) return;
  const bool is_on_the_way = path == "/" || layout.on_the_way.contains(path);
  Rights rights = is_on_the_way ? Ruleset::kRead : Ruleset::kAll;
  for (const Layout::Target& target : layout.targets) {
    // By its id, a target is also known under another name.
    if (target.id == *id) most &= ~forbidden_by(target);
    if (is_on_the_way && is_within(target.path, path)) rights &= ~forbidden_by(target);
  }
  // What is absent may be a secret that comes later.
  const auto is_beneath = [&path](const std::string& absent) { return is_within(absent, path); };
  if (is_on_the_way && std::ranges::any_of(layout.absent, is_beneath)) rights &= Ruleset::kList;
  if (rules.grant(path.c_str(), rights & most)) granted_[*id] |= rights & most;
  if (!is_on_the_way) return;
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(path, unlisted))
    grant_around(layout, entry.path(), most);
}

void Exclusions::check(const Layout& layout) const {
  const auto refuse = [this](const std::string& path, Rights forbidden) {
    const auto granted = granted_.find(id_unless_link(path).value_or(FileId()));
    if (granted != granted_.end() && (granted->second & forbidden) != 0)
      throw std::runtime_error(path + " was open to it when it started");
  };
  for (const std::string& path : layout.on_the_way) refuse(path, Ruleset::kWrite);
  for (const Layout::Target& target : layout.targets) {
    refuse("/", forbidden_by(target));
    for (const std::string& path : Lookup(target.path).entries) refuse(path, forbidden_by(target));
  }
}

}  // namespace callgate::os
