#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "callgate/os/files.h"

/// Facts about this process.
namespace callgate::os {

/// The cores that it is allowed to run on.
std::size_t usable_cores();

/// Raises its limit on open files as far as it may. Each call in flight takes two.
void raise_descriptor_limit();

std::optional<std::string> home_folder();

/// The file that it runs, or empty if the system does not say.
std::string program_file();

/// Its whole environment, as `NAME=value`.
std::vector<std::string> environment_entries();

std::optional<unsigned> owner_of(const std::string& path);
/// For root: takes on the user and group of a folder that is another's, for good. Throws std::runtime_error.
void become_owner_of(const std::string& folder);
/// Returns `user@host`, with the user from before any become_owner_of().
std::string who_runs_this();

/// Whether its environment names a desktop.
bool has_display();
/// Does nothing on a machine with no desktop.
void open_in_browser(const std::string& url);

/// A standard stream, made non-blocking for as long as this lives. Others may share it, such as a shell.
class NonBlocking {
 public:
  explicit NonBlocking(int fd);
  NonBlocking(const NonBlocking&) = delete;
  NonBlocking& operator=(const NonBlocking&) = delete;
  ~NonBlocking();

  [[nodiscard]] Descriptor copy() const;
  /// Whether the other end has closed.
  [[nodiscard]] bool is_hung_up() const;

 private:
  int fd_;
  int flags_;
};

/// Opens /dev/null as any standard stream that is closed, so that no file or socket is taken for one.
void fill_standard_streams();

/// By default glibc gives memory back after each large message, and takes a page fault for every page of the
/// next.
void keep_some_freed_memory();

}  // namespace callgate::os
