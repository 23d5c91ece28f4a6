#pragma once

#include <span>
#include <string>

namespace callgate::os {

/// A file's bytes in memory, for as long as this lives. The file must not shrink meanwhile.
class Mapping {
 public:
  /// Throws std::runtime_error.
  explicit Mapping(const std::string& path);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::span<const char> bytes() const { return bytes_; }

 private:
  std::span<char> bytes_;
};

}  // namespace callgate::os
