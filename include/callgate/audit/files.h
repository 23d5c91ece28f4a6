#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "callgate/base/calendar.h"
#include "callgate/base/units.h"
#include "callgate/os/files.h"

/// The audit log as it lies in its folder.
namespace callgate::audit {

inline constexpr int kFormat = 1;
/// No record is longer.
inline constexpr std::size_t kLongestLine = kMiB;

inline constexpr std::string_view kCompressedEnding = ".zst";

/// One file, named `DAY.CHAIN.PART.jsonl`. A chain's id begins with its number in the folder.
struct Part {
  std::string day;
  std::string chain;
  std::uint64_t number = 1;
  /// It is then stored with kCompressedEnding after its name.
  bool is_compressed = false;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string path_in(const std::string& folder) const { return folder + "/" + name(); }
  /// The size of its text. Nothing if it is gone.
  [[nodiscard]] std::optional<std::uint64_t> size_in(const std::string& folder) const;
};

/// The day, as a file's name has it.
inline std::string day_of(Time time) {
  return format_instant(time).substr(0, sizeof("2026-01-05") - 1);
}

/// They are sorted by chain, and then by number. There are none if there is no such folder. Throws
/// std::runtime_error.
std::vector<Part> list_parts(const std::string& folder);

/// The fields that every line begins and ends with, found without parsing the rest.
struct Frame {
  std::string_view chain;
  std::uint64_t seq = 0;
  std::string_view time;
  std::string_view type;
  std::string_view prev;
  std::string_view hash;
  /// All of the line that its hash covers.
  std::string_view hashed;

  static std::optional<Frame> of(std::string_view line);
};

/// Reads records' times. Quick for those of one minute, which follow each other.
class InstantReader {
 public:
  Time read(std::string_view instant);

 private:
  std::string minute_;
  Time start_;
};

/// A chain's latest record, written as `CHAIN:SEQ:HASH`.
struct Head {
  std::string chain;
  std::uint64_t seq = 0;
  std::string hash;

  [[nodiscard]] std::string to_string() const;
  static std::optional<Head> parse(std::string_view text);
};

class CompressedReader;

/// Reads a file's complete lines in constant memory, whether or not it has been compressed. Throws
/// std::runtime_error.
class LineReader {
 public:
  LineReader(std::string path, std::uint64_t offset = 0);
  ~LineReader();

  /// Valid until the next call. One longer than kLongestLine comes in pieces.
  std::optional<std::string_view> next();
  /// Just after the last line that was returned.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// After next() has returned nothing: whether the file ends in the middle of a line.
  [[nodiscard]] bool is_torn() const { return start_ < buffer_.size(); }

 private:
  std::string path_;
  /// It has one of these two.
  os::Descriptor file_;
  std::unique_ptr<CompressedReader> compressed_;
  std::uint64_t offset_;
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace callgate::audit
