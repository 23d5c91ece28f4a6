#include "chain.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate::audit {
namespace {

/// The folder's latest complete record, and the day of its file; or null.
std::string describe_previous(const std::string& folder, std::vector<Part> parts) {
  for (; !parts.empty(); parts.pop_back()) {
    const std::string path = parts.back().path_in(folder);
    const auto size = parts.back().size_in(folder);
    for (const std::size_t tail : {8 * kKiB, 2 * kLongestLine}) {
      if (!size) break;
      std::optional<Head> head;
      LineReader lines(path, *size - std::min<std::uint64_t>(*size, tail));
      while (const auto line = lines.next()) {
        if (const auto frame = Frame::of(*line))
          head = {std::string(frame->chain), frame->seq, std::string(frame->hash)};
      }
      if (head) return json::Members().text("head", head->to_string()).text("day", parts.back().day).object();
    }
  }
  return "null";
}

}  // namespace

Chain::Chain(std::string folder, const std::string& key, std::size_t rotate_at, json::Members start)
    : folder_(std::move(folder)),
      hasher_(key),
      keyed_(!key.empty()),
      rotate_at_(rotate_at),
      start_(std::move(start)) {}

std::string_view Chain::append(std::string_view records, Time now) {
  if (now != time_) time_text_ = format_instant(time_ = now);
  // What is written to a file that has been deleted is lost.
  if (struct stat facts{}; file_ && fstat(file_->get(), &facts) == 0 && facts.st_nlink == 0) file_.reset();
  if (head_.seq == 0) {
    begin_chain(records);
  } else if (!file_ || size_ >= rotate_at_ || !time_text_.starts_with(part_.day)) {
    begin_part(records);
  } else {
    write(records, {});
  }
  return view(lines_);
}

/// It takes a lock, so that the folder's chains form one line, each naming the one before.
void Chain::begin_chain(std::string_view records) {
  os::make_private_folder(folder_);
  const os::Descriptor lock = os::lock_folder(folder_);
  const auto parts = list_parts(folder_);
  const auto latest =
      parts.empty() ? 0 : text::parse_unsigned(text::split(parts.back().chain, '-').front()).value_or(0);
  head_ = {fmt::format("{:08}-{}", latest + 1, crypto::to_hex(crypto::random_bytes(3))), 0,
           std::string(64, '0')};
  part_ = {.chain = head_.chain, .number = 0};
  const auto start =
      json::Members().text("type", "start").add(start_).raw("previous", describe_previous(folder_, parts));
  // A power cut must not keep this record and lose the one that it names.
  const os::Descriptor named(
      sync && !parts.empty() ? openat(lock.get(), parts.back().name().c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (named) os::sync_data(named);
  begin_part(fmt::format("{}\n{}", start.written(), records));
}

void Chain::begin_part(std::string_view records) {
  if (const auto older = std::exchange(file_, nullptr); older && sync && !os::sync_data(*older))
    os::fail("cannot sync " + part_.name());
  os::make_private_folder(folder_);
  const os::Descriptor folder = os::open_folder(folder_);
  const Part next{day_of(time_), head_.chain, part_.number + 1};
  os::Descriptor made(openat(folder.get(), next.name().c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!made) os::fail("cannot create a file in " + folder_);
  // The lock keeps a process whose clock is ahead from compressing the file while it still grows.
  flock(made.get(), LOCK_SH);
  file_ = std::make_shared<os::Descriptor>(std::move(made));
  size_ = 0;
  json::Members also;
  if (keyed_) also.raw("keyed", "true");
  also.text_if_any("continues", part_.day);
  try {
    write(records, also.written());
  } catch (const std::runtime_error&) {
    file_.reset();
    unlinkat(folder.get(), next.name().c_str(), 0);
    throw;
  }
  part_ = next;
  if (sync) fsync(folder.get());
}

void Chain::write(std::string_view records, std::string_view first_also) {
  clear(lines_, kMiB);
  std::uint64_t seq = head_.seq;
  std::array<char, 64> hash{};
  head_.hash.copy(hash.data(), hash.size());
  while (!records.empty()) {
    const auto record = records.substr(0, records.find('\n'));
    records.remove_prefix(std::min(record.size() + 1, records.size()));
    const std::size_t start = lines_.size();
    const std::string_view hash_text(hash.data(), hash.size());
    callgate::append(lines_, R"({"v":1,"chain":")", head_.chain, R"(","seq":)", fmt::format_int(++seq),
                     R"(,"time":")", time_text_, "\",", record);
    if (!first_also.empty()) callgate::append(lines_, ",", std::exchange(first_also, {}));
    callgate::append(lines_, R"(,"prev":")", hash_text, "\"");
    hash = hasher_.hex(view(lines_).substr(start));
    callgate::append(lines_, R"(,"hash":")", hash_text, "\"}\n");
  }
  // A full disk first shows as a short write, and only the next one says why.
  for (std::string_view rest = view(lines_); !rest.empty();) {
    const auto count = ::write(file_->get(), rest.data(), rest.size());
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
    if (count >= 0 || errno == EINTR) continue;
    const std::string cause = os::describe_error(errno);
    if (ftruncate(file_->get(), static_cast<off_t>(size_)) != 0) file_.reset();
    throw std::runtime_error(fmt::format("cannot write in {}: {}", folder_, cause));
  }
  size_ += lines_.size();
  head_.seq = seq;
  head_.hash.assign(hash.data(), hash.size());
}

void Chain::check_file() {
  struct stat facts{};
  struct stat named{};
  if (file_ && fstat(file_->get(), &facts) == 0 &&
      (stat(part_.path_in(folder_).c_str(), &named) != 0 || named.st_ino != facts.st_ino))
    file_.reset();
}

}  // namespace callgate::audit
