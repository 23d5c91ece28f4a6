#include "callgate/audit/reserve.h"

#include <fcntl.h>

#include "callgate/os/files.h"

namespace callgate::audit {

namespace fs = std::filesystem;

bool Reserve::keep() const {
  std::error_code error;
  // It is empty if the disk filled, or the process ended, while it was being made.
  if (fs::file_size(path_, error) > 0 && !error) return true;
  const fs::space_info disk = fs::space(path_.parent_path(), error);
  // Any other trouble shows when the log is written.
  if (error || disk.capacity == 0) return true;
  const std::uintmax_t size = std::min<std::uintmax_t>(kSize, disk.capacity / 8);
  if (disk.available < 2 * size) return false;
  const os::Descriptor file(
      open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
  if (file) os::allocate(file, size);
  return true;
}

void Reserve::release_if_needed() const {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path_, error);
  if (!error && fs::space(path_, error).available < size / 2) fs::remove(path_, error);
}

}  // namespace callgate::audit
