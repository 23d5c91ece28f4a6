#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "callgate/audit/files.h"

/// Closed audit files are Zstandard files of small frames, so that a record is found without reading them
/// all.
namespace callgate::audit {

/// Compresses each file of the folder that no process will write to again. Other processes may do so at the
/// same time. Throws std::runtime_error.
void compress_closed_files(const std::string& folder, const std::stop_token& stop);

/// Reads a compressed file's text from any place in it. Throws std::runtime_error.
class CompressedReader {
 public:
  CompressedReader(std::string path, std::uint64_t offset);
  ~CompressedReader();

  /// Returns how much it has read, which is 0 at the end.
  std::size_t read(std::span<char> into);
  /// The size of its text, or more than that if the file does not say.
  [[nodiscard]] std::uint64_t size() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace callgate::audit
