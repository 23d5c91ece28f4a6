#include "command_records.h"

#include <fcntl.h>

#include <filesystem>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::audit {

std::string CommandRecords::take() {
  constexpr std::size_t kMostAtOnce = kMiB;
  auto stamp = os::change_stamp(folder_);
  if (stamp == stamp_) return {};
  std::string lines;
  std::set<std::string> settled;
  const auto parts = list_parts(folder_);
  for (const Part& part : parts) {
    if (settled_.contains(part.name()) || part.is_compressed ||
        (lines.size() < kMostAtOnce && take_chain(part, lines)))
      settled.insert(part.name());
  }
  settled_ = std::move(settled);
  stamp_ = settled_.size() == parts.size() ? stamp : std::nullopt;
  std::error_code absent;
  for (const auto& taken : std::filesystem::directory_iterator(taken_folder(), absent)) {
    if (!std::filesystem::exists(folder_ / taken.path().filename())) std::filesystem::remove(taken, absent);
  }
  return lines;
}

bool CommandRecords::take_chain(const Part& part, std::string& lines) {
  constexpr std::chrono::seconds kLongestCommand{10};
  const std::string path = part.path_in(folder_);
  const bool is_old =
      std::filesystem::last_write_time(path) + kLongestCommand < std::chrono::file_clock::now();
  LineReader reader(path);
  std::string whole;
  bool has_stopped = false;
  while (const auto line = reader.next()) {
    // A proxy copies its own records, and only a proxy's chain goes on in further files.
    if (whole.empty() &&
        text::is_among(json::find_span(*line, {"command"}), {"", R"("guard")", R"("serve")"}))
      return true;
    has_stopped = json::find_span(*line, {"type"}) == R"("stop")";
    whole.append(*line) += '\n';
  }
  if (!has_stopped && !is_old) return false;
  os::make_private_folder(taken_folder());
  const os::Descriptor taken(
      open(part.path_in(taken_folder()).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (taken || errno != EEXIST) lines += whole;
  return true;
}

}  // namespace callgate::audit
