#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "callgate/audit/files.h"
#include "callgate/base/calendar.h"
#include "callgate/base/crypto.h"
#include "callgate/json/writer.h"

namespace callgate::audit {

/// Writes one process's chain of records to its files. For one thread at a time.
class Chain {
 public:
  /// `start` goes into the first record, which is written with the first append() that succeeds.
  Chain(std::string folder, const std::string& key, std::size_t rotate_at, json::Members start);

  /// `records` has the members of each on a line. All are written or none, and the lines are returned.
  /// Throws std::runtime_error.
  std::string_view append(std::string_view records, Time now);

  [[nodiscard]] const Head& head() const { return head_; }
  /// Null before the first record. A file that is replaced is synced first if `sync` is set.
  [[nodiscard]] std::shared_ptr<const os::Descriptor> file() const { return file_; }
  [[nodiscard]] std::uint64_t files_begun() const { return part_.number; }
  /// If someone has removed or moved the file, the next record begins a new one.
  void check_file();

  bool sync = false;

 private:
  void begin_chain(std::string_view records);
  void begin_part(std::string_view records);
  void write(std::string_view records, std::string_view first_also);

  std::string folder_;
  crypto::Hasher hasher_;
  bool keyed_;
  std::size_t rotate_at_;
  json::Members start_;
  Head head_;
  Part part_;
  std::shared_ptr<const os::Descriptor> file_;
  std::size_t size_ = 0;
  Time time_;
  std::string time_text_;
  Buffer lines_;
};

}  // namespace callgate::audit
