#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace callgate::os {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// The system's words for an errno value.
[[gnu::cold]] std::string describe_error(int number);

/// Throws std::runtime_error: `what`, and the system's words for errno.
[[noreturn]] void fail(std::string_view what);

/// At most `limit` + 1 bytes of a file, so that the caller can tell that it is too large. Throws.
std::string read_file(const std::string& path, std::size_t limit);

/// Changes whenever the file at `path` is written, replaced or removed. Nothing for a pipe or a device.
std::optional<std::string> change_stamp(const std::string& path);

/// Makes a folder and its parents; those that are new are private to the user. Throws.
void make_private_folder(const std::string& path);

/// Throws.
Descriptor open_folder(const std::string& path);

/// Waits until no other process holds the folder, and holds it while the result lives. Throws.
Descriptor lock_folder(const std::string& path);

/// Creates a private file with all of `content` or none, unless it exists. Safe between processes. Throws.
void create_once(const std::string& path, std::string_view content);

/// Puts a private file with all of `content` in the place of any other, and syncs it. Throws.
void replace_file(const std::string& path, std::string_view content);

/// Replaces a file that exists, which keeps its mode, owner and group, and any link to it. Nothing is
/// changed unless `may_go_ahead`, which is asked at the last moment. Returns its answer. Throws.
bool rewrite_file(const std::string& path, std::string_view content,
                  const std::function<bool()>& may_go_ahead);

/// Whether this user has the rights that rewrite_file() takes.
bool can_rewrite(const std::string& path);

/// Waits until what was written to a file is on the disk. If it returns false, errno says why.
bool sync_data(const Descriptor& file);

/// Has the disk set aside this much for a file, if it can.
void allocate(const Descriptor& file, std::uintmax_t size);

/// `path` from the root, with `.` and `..` resolved as text and links left alone.
std::string absolute_path(const std::string& path);

std::optional<std::string> environment(const std::string& name);

}  // namespace callgate::os
