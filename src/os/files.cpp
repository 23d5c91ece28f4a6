#include "callgate/os/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <tuple>

namespace callgate::os {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string describe_error(int number) {
  return std::generic_category().message(number);
}

void fail(std::string_view what) {
  const int number = errno;
  throw std::runtime_error(fmt::format("{}: {}", what, describe_error(number)));
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("cannot read " + path);
  std::string content;
  std::array<char, 16384> block{};
  while (content.size() <= limit) {
    const auto count = read(file.get(), block.data(), std::min(block.size(), limit + 1 - content.size()));
    if (count == 0) break;
    if (count > 0) content.append(block.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) fail("cannot read " + path);
  }
  return content;
}

std::optional<std::string> change_stamp(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return describe_error(errno);
  if (!S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode)) return std::nullopt;
  return fmt::format("{} {} {} {}.{} {}.{}", facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                     facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

void make_private_folder(const std::string& path) {
  std::filesystem::path made;
  for (const auto& part : std::filesystem::path(path)) {
    made /= part;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      fail("cannot create the folder " + made.string());
  }
}

Descriptor open_folder(const std::string& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) fail("cannot open " + path);
  return folder;
}

Descriptor lock_folder(const std::string& path) {
  Descriptor folder = open_folder(path);
  while (flock(folder.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
  return folder;
}

namespace {

/// Writes beside `path`, and has `publish` give the draft that name.
void write_whole(const std::string& path, std::string_view content,
                 const std::function<bool(const char* from, const char* to)>& publish) {
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) fail("cannot create " + path);
  const bool done =
      write(file.get(), content.data(), content.size()) == static_cast<ssize_t>(content.size()) &&
      fsync(file.get()) == 0 && publish(draft.c_str(), path.c_str());
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  if (!done) fail("cannot write " + path);
}

}  // namespace

void create_once(const std::string& path, std::string_view content) {
  if (access(path.c_str(), F_OK) == 0) return;
  // link() fails if the name exists, where rename() would replace another process's file.
  write_whole(path, content,
              [](const char* from, const char* to) { return link(from, to) == 0 || errno == EEXIST; });
}

void replace_file(const std::string& path, std::string_view content) {
  write_whole(path, content, [](const char* from, const char* to) { return std::rename(from, to) == 0; });
}

bool can_rewrite(const std::string& path) {
  std::error_code gone;
  const auto real = std::filesystem::canonical(path, gone);
  return access(real.c_str(), W_OK) == 0 && access(real.parent_path().c_str(), W_OK) == 0;
}

bool rewrite_file(const std::string& path, std::string_view content,
                  const std::function<bool()>& may_go_ahead) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);
  struct stat facts{};
  // A rename would get round a file's being read-only.
  if (error || stat(real.c_str(), &facts) != 0 || !can_rewrite(real)) fail("cannot write " + path);
  bool goes_ahead = false;
  write_whole(real, content, [&](const char* from, const char* to) {
    // Only root can give a file away, but a member can keep its group.
    if (chown(from, facts.st_uid, facts.st_gid) != 0)
      std::ignore = chown(from, static_cast<uid_t>(-1), facts.st_gid);
    if (chmod(from, facts.st_mode & ACCESSPERMS) != 0) return false;
    goes_ahead = may_go_ahead();
    return !goes_ahead || std::rename(from, to) == 0;
  });
  return goes_ahead;
}

bool sync_data(const Descriptor& file) {
  return fdatasync(file.get()) == 0;
}

void allocate(const Descriptor& file, std::uintmax_t size) {
  posix_fallocate(file.get(), 0, static_cast<off_t>(size));
}

std::string absolute_path(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace callgate::os
