#pragma once

#include <filesystem>
#include <string>

#include "callgate/os/files.h"

namespace callgate::testing {

struct ScratchFolder {
  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr) os::fail("cannot make a folder");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "callgate-XXXXXX";
};

}  // namespace callgate::testing
