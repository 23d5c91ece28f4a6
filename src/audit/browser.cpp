#include "callgate/audit/browser.h"

#include <algorithm>
#include <list>

namespace callgate::audit {
namespace {

/// The offset in a compressed file, which never grows, once it has been read.
constexpr std::uint64_t kAllRead = UINT64_MAX;

/// A file, at its next record.
class Cursor {
 public:
  Cursor(const std::string& path, std::uint64_t& offset, std::size_t rank)
      : lines_(path, offset), offset_(offset), rank_(rank) {}

  bool advance(std::uint64_t& unreadable) {
    for (offset_ = lines_.offset(); const auto next = lines_.next(); offset_ = lines_.offset()) {
      if (const auto found = Frame::of(*next)) {
        frame = *found;
        line = *next;
        return true;
      }
      ++unreadable;
    }
    return false;
  }

  bool operator<(const Cursor& other) const {
    return std::tie(frame.time, rank_) < std::tie(other.frame.time, other.rank_);
  }

  Frame frame;
  std::string_view line;

 private:
  LineReader lines_;
  std::uint64_t& offset_;
  std::size_t rank_;
};

struct Unopened {
  std::string time;
  std::size_t rank;
  std::string path;
};

}  // namespace

std::uint64_t Browser::read_on(const std::function<void(const Frame& frame, std::string_view line)>& visit) {
  std::uint64_t unreadable = 0;
  std::vector<Unopened> files;
  for (const Part& part : list_parts(folder_)) {
    const std::string path = part.path_in(folder_);
    if (part.day < since_.substr(0, part.day.size()) || offsets_[path] == kAllRead) continue;
    if (part.size_in(folder_).value_or(0) <= offsets_[path]) {
      if (part.is_compressed) offsets_[path] = kAllRead;
      continue;
    }
    Cursor first(path, offsets_[path], 0);
    if (first.advance(unreadable)) files.push_back({std::string(first.frame.time), files.size(), path});
  }
  std::ranges::sort(files, std::greater(),
                    [](const Unopened& file) { return std::tie(file.time, file.rank); });
  std::list<Cursor> open;
  while (!open.empty() || !files.empty()) {
    const auto earliest = std::min_element(open.begin(), open.end());
    if (!files.empty() && (open.empty() || files.back().time <= earliest->frame.time)) {
      if (!open.emplace_back(files.back().path, offsets_[files.back().path], files.back().rank)
               .advance(unreadable))
        open.pop_back();
      files.pop_back();
    } else {
      visit(earliest->frame, earliest->line);
      if (!earliest->advance(unreadable)) open.erase(earliest);
    }
  }
  return unreadable;
}

}  // namespace callgate::audit
