/// Finding one decision in the files.
#include <fmt/format.h>

#include "callgate/audit/index.h"
#include "callgate/base/text.h"

namespace callgate::audit {
namespace {

/// Whether `line` is the record of this type and id. Both come straight after the frame.
bool is_record(std::string_view line, std::string_view opening) {
  constexpr std::size_t kLongestFrame = 128;
  return text::contains(line.substr(0, kLongestFrame + opening.size()), opening) && Frame::of(line);
}

std::string opening_of(std::string_view type, std::string_view id) {
  return fmt::format(R"("type":"{}","id":"{}")", type, id);
}

/// A result follows its decision in the same chain, and seldom by much.
std::string find_result(const std::string& folder, std::span<const Part> parts, std::uint64_t offset,
                        std::string_view id) {
  constexpr std::uint64_t kMostSearched = 128 * kMiB;
  const std::string opening = opening_of("result", id);
  std::uint64_t searched = 0;
  for (const Part& part : parts) {
    if (part.chain != parts.front().chain) break;
    LineReader lines(part.path_in(folder), std::exchange(offset, 0));
    while (const auto line = lines.next()) {
      if (is_record(*line, opening)) return std::string(*line);
      searched += line->size();
      if (searched > kMostSearched) return {};
    }
  }
  return {};
}

}  // namespace

std::string Position::to_string() const {
  return fmt::format("{}~{}~{}", time.time_since_epoch().count(), file, offset);
}

std::optional<Position> Position::parse(std::string_view text) {
  const auto fields = text::split(text, '~');
  if (fields.size() != 3) return std::nullopt;
  const auto time = text::parse_unsigned(fields[0]);
  const auto offset = text::parse_unsigned(fields[2]);
  if (!time || !offset) return std::nullopt;
  return Position{Time(Duration(*time)), std::string(fields[1]), *offset};
}

std::string read_decision(const std::string& folder, const Position& position) {
  try {
    LineReader lines(folder + "/" + position.file, position.offset);
    const auto line = lines.next().value_or("");
    const auto frame = Frame::of(line);
    return frame && text::is_among(frame->type, {"decision", "auth"}) ? std::string(line) : "";
  } catch (const std::runtime_error&) {
    return {};
  }
}

Case Case::find(const std::string& folder, std::string_view id, const std::optional<Position>& hint,
                const std::stop_token& stop) {
  const std::string opening = opening_of("decision", id);
  const auto parts = list_parts(folder);
  // A 401 or a 403 has no id of its own, and goes by its position.
  if (const auto position = Position::parse(id)) {
    const bool is_ours = std::ranges::count(parts, position->file, &Part::name) > 0;
    const std::string line = is_ours ? read_decision(folder, *position) : "";
    return {is_record(line, R"("type":"auth")") ? line : ""};
  }
  const auto found_at = [&](std::size_t part, std::uint64_t offset, std::string_view line) {
    const bool has_run =
        text::contains(line, R"("outcome":"allowed")") || text::contains(line, R"("shadow":true)");
    return Case{std::string(line),
                has_run ? find_result(folder, std::span(parts).subspan(part), offset, id) : ""};
  };
  for (std::size_t i = 0; hint && i < parts.size(); ++i) {
    if (parts[i].name() != hint->file) continue;
    if (const std::string line = read_decision(folder, *hint); is_record(line, opening))
      return found_at(i, hint->offset, line);
  }
  for (std::size_t i = parts.size(); i-- > 0 && !stop.stop_requested();) {
    LineReader lines(parts[i].path_in(folder));
    while (const auto line = lines.next()) {
      if (is_record(*line, opening)) return found_at(i, lines.offset(), *line);
    }
  }
  return {};
}

}  // namespace callgate::audit
