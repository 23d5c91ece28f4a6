#include "compression.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <filesystem>

#include "callgate/os/mapping.h"

namespace callgate::audit {
namespace {

constexpr std::size_t kFrameText = 256 * kKiB;
/// A smaller file takes a few blocks either way.
constexpr std::uintmax_t kSmallestCompressed = 16 * kKiB;
/// Hashes are a third of the text, and no level compresses those.
constexpr int kLevel = 1;

/// Passes over the frames whose text ends by `offset`, and returns how much text they have.
std::uint64_t skip_frames(std::span<const char>& frames, std::uint64_t offset) {
  std::uint64_t skipped = 0;
  while (!frames.empty()) {
    const auto text = ZSTD_getFrameContentSize(frames.data(), frames.size());
    const std::size_t size = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
    if (text >= ZSTD_CONTENTSIZE_ERROR || ZSTD_isError(size) != 0 || text >= offset - skipped) break;
    skipped += text;
    frames = frames.subspan(size);
  }
  return skipped;
}

/// False if it was stopped.
bool write_frames(const os::Descriptor& from, const os::Descriptor& to, const std::stop_token& stop) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::vector<char> text(kFrameText);
  std::vector<char> frame(ZSTD_compressBound(kFrameText));
  while (!stop.stop_requested()) {
    const auto count = ::read(from.get(), text.data(), text.size());
    if (count < 0) os::fail("cannot read");
    if (count == 0) return true;
    const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(),
                                            static_cast<std::size_t>(count));
    if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
    if (::write(to.get(), frame.data(), size) != static_cast<ssize_t>(size)) os::fail("cannot write");
  }
  return false;
}

/// The plain file goes only when the compressed one is on the disk under its name.
void compress(const std::string& folder, const std::string& path, const std::stop_token& stop) {
  const os::Descriptor plain(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts{};
  if (!plain || flock(plain.get(), LOCK_EX | LOCK_NB) != 0 || fstat(plain.get(), &facts) != 0 ||
      facts.st_nlink == 0)
    return;
  const auto size = static_cast<std::uintmax_t>(facts.st_size);
  // To run out of room on the way would have calls refused.
  if (size < kSmallestCompressed || std::filesystem::space(folder).available < size) return;
  const std::string compressed = path + std::string(kCompressedEnding);
  const std::string unfinished = compressed + ".part";
  const os::Descriptor out(
      open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  const std::shared_ptr<const char> removal(unfinished.c_str(), [](const char* name) { unlink(name); });
  if (!out) os::fail("cannot create " + unfinished);
  if (!write_frames(plain, out, stop)) return;
  const os::Descriptor directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.get() < 0 || fsync(out.get()) != 0 || rename(unfinished.c_str(), compressed.c_str()) != 0 ||
      fsync(directory.get()) != 0)
    os::fail("cannot write " + compressed);
  unlink(path.c_str());
}

}  // namespace

void compress_closed_files(const std::string& folder, const std::stop_token& stop) {
  // A process begins a new file each day, and another's clock may be a little behind.
  const std::string yesterday = day_of(wall_clock() - std::chrono::days(1));
  const auto parts = list_parts(folder);
  for (std::size_t i = 0; i < parts.size() && !stop.stop_requested(); ++i) {
    const bool is_continued = i + 1 < parts.size() && parts[i + 1].chain == parts[i].chain;
    if (!parts[i].is_compressed && (is_continued || parts[i].day < yesterday))
      compress(folder, parts[i].path_in(folder), stop);
  }
}

struct CompressedReader::State {
  explicit State(std::string its_path) : path(std::move(its_path)), file(path) {}

  std::string path;
  os::Mapping file;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input{};
  bool is_within_frame = false;
};

CompressedReader::CompressedReader(std::string path, std::uint64_t offset)
    : state_(std::make_unique<State>(std::move(path))) {
  auto frames = state_->file.bytes();
  offset -= skip_frames(frames, offset);
  state_->input = {frames.data(), frames.size(), 0};
  std::vector<char> passed(std::min<std::uint64_t>(offset, kFrameText));
  for (std::size_t count = 1; offset > 0 && count > 0; offset -= count)
    count = read(std::span(passed).first(std::min<std::uint64_t>(offset, passed.size())));
}

CompressedReader::~CompressedReader() = default;

std::size_t CompressedReader::read(std::span<char> into) {
  ZSTD_inBuffer& input = state_->input;
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos == 0 && (input.pos < input.size || state_->is_within_frame)) {
    const bool had_input = input.pos < input.size;
    const std::size_t left = ZSTD_decompressStream(state_->context.get(), &output, &input);
    state_->is_within_frame = left != 0;
    if (ZSTD_isError(left) != 0 || (!had_input && output.pos == 0 && left != 0))
      throw std::runtime_error(
          fmt::format("{} is damaged ({}); restore it", state_->path,
                      ZSTD_isError(left) != 0 ? ZSTD_getErrorName(left) : "it is cut short"));
  }
  return output.pos;
}

std::uint64_t CompressedReader::size() const {
  constexpr std::uint64_t kUnknown = std::uint64_t{1} << 40U;
  auto frames = state_->file.bytes();
  const std::uint64_t size = skip_frames(frames, kUnknown);
  return frames.empty() ? size : kUnknown;
}

}  // namespace callgate::audit
