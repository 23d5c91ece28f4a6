#include "callgate/audit/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "callgate/base/text.h"
#include "compression.h"

namespace callgate::audit {
namespace {

constexpr std::size_t kHashSize = 64;

/// Takes `before`, and then all up to `until`, from the front of `rest`.
std::optional<std::string_view> take(std::string_view& rest, std::string_view before, char until) {
  const auto end = rest.find(until, before.size());
  if (!rest.starts_with(before) || end == std::string_view::npos) return std::nullopt;
  const auto taken = rest.substr(before.size(), end - before.size());
  rest.remove_prefix(end);
  return taken;
}

}  // namespace

std::string Part::name() const {
  return fmt::format("{}.{}.{:06}.jsonl", day, chain, number);
}

std::optional<std::uint64_t> Part::size_in(const std::string& folder) const {
  std::error_code gone;
  const std::string path = path_in(folder);
  if (const auto size = std::filesystem::file_size(path, gone); !gone) return size;
  const std::string compressed = path + std::string(kCompressedEnding);
  return std::filesystem::exists(compressed, gone) ? std::optional(CompressedReader(compressed, 0).size())
                                                   : std::nullopt;
}

std::vector<Part> list_parts(const std::string& folder) {
  std::vector<Part> parts;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    std::string name = entry.path().filename();
    const bool is_compressed = name.ends_with(kCompressedEnding);
    if (is_compressed) name.resize(name.size() - kCompressedEnding.size());
    const auto fields = text::split(name, '.');
    if (fields.size() != 4) continue;
    Part part{std::string(fields[0]), std::string(fields[1]), text::parse_unsigned(fields[2]).value_or(0),
              is_compressed};
    if (part.name() == name) parts.push_back(std::move(part));
  }
  if (error && error != std::errc::no_such_file_or_directory)
    throw std::runtime_error(fmt::format("cannot read {}: {}", folder, error.message()));
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tie(part.chain, part.number, part.day, part.is_compressed);
  });
  // While a file is being compressed it is there twice.
  const auto twice = std::ranges::unique(parts, {}, &Part::name);
  parts.erase(twice.begin(), twice.end());
  return parts;
}

std::optional<Frame> Frame::of(std::string_view line) {
  constexpr std::string_view kPrev = R"(,"prev":")";
  constexpr std::string_view kHash = R"(,"hash":")";
  constexpr std::size_t kHashField = kHash.size() + kHashSize + 2;
  constexpr std::size_t kPrevField = kPrev.size() + kHashSize + 1;
  std::string_view rest = line;
  const auto chain = take(rest, R"({"v":1,"chain":")", '"');
  const auto seq = text::parse_unsigned(take(rest, R"(","seq":)", ',').value_or(""));
  const auto time = take(rest, R"(,"time":")", '"');
  const auto type = take(rest, R"(","type":")", '"');
  if (!chain || !seq || !time || !type || rest.size() < kHashField + kPrevField || !rest.ends_with("\"}"))
    return std::nullopt;
  const auto hash = rest.substr(rest.size() - kHashField);
  const auto prev = rest.substr(rest.size() - kHashField - kPrevField);
  if (!hash.starts_with(kHash) || !prev.starts_with(kPrev)) return std::nullopt;
  return Frame{*chain,
               *seq,
               *time,
               *type,
               prev.substr(kPrev.size(), kHashSize),
               hash.substr(kHash.size(), kHashSize),
               line.substr(0, line.size() - kHashField)};
}

Time InstantReader::read(std::string_view instant) {
  constexpr std::size_t kMinuteSize = sizeof("2026-01-05T09:30") - 1;
  if (const auto minute = instant.substr(0, kMinuteSize); minute != minute_) {
    minute_ = minute;
    start_ = TimeZone().parse(minute_ + ":00Z").value_or(start_);
  }
  const auto digits = [instant](std::size_t at, std::size_t count) {
    return text::parse_unsigned(instant.substr(std::min(instant.size(), at), count)).value_or(0);
  };
  return start_ + std::chrono::seconds(digits(kMinuteSize + 1, 2)) + Duration(digits(kMinuteSize + 4, 3));
}

std::string Head::to_string() const {
  return fmt::format("{}:{}:{}", chain, seq, hash);
}

std::optional<Head> Head::parse(std::string_view text) {
  const auto fields = text::split(text, ':');
  const auto seq =
      fields.size() == 3 && fields[2].size() == kHashSize ? text::parse_unsigned(fields[1]) : std::nullopt;
  return seq ? std::optional(Head{std::string(fields[0]), *seq, std::string(fields[2])}) : std::nullopt;
}

LineReader::LineReader(std::string path, std::uint64_t offset)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)), offset_(offset) {
  if (file_) return;
  if (errno != ENOENT) os::fail("cannot read " + path_);
  compressed_ = std::make_unique<CompressedReader>(path_ + std::string(kCompressedEnding), offset);
}

LineReader::~LineReader() = default;

std::optional<std::string_view> LineReader::next() {
  constexpr std::size_t kBlock = 64 * kKiB;
  for (;;) {
    const auto rest = std::string_view(buffer_).substr(start_);
    if (const auto end = rest.find('\n'); end != std::string_view::npos || rest.size() > kLongestLine) {
      const std::size_t taken = end == std::string_view::npos ? rest.size() : end + 1;
      start_ += taken;
      offset_ += taken;
      return rest.substr(0, end);
    }
    const std::size_t kept = rest.size();
    buffer_.erase(0, std::exchange(start_, 0)).resize(kept + kBlock);
    const auto count = compressed_
                           ? static_cast<ssize_t>(compressed_->read({&buffer_[kept], kBlock}))
                           : pread(file_.get(), &buffer_[kept], kBlock, static_cast<off_t>(offset_ + kept));
    if (count < 0) os::fail("cannot read " + path_);
    buffer_.resize(kept + static_cast<std::size_t>(count));
    if (count == 0) return std::nullopt;
  }
}

}  // namespace callgate::audit
