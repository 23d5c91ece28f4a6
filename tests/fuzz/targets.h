#pragma once

#include <array>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Properties of each parser that must hold for any input. libFuzzer drives them (scripts/fuzz), and so does
/// a seeded test.
namespace callgate::fuzz {

struct Target {
  std::string_view name;
  /// Throws std::logic_error if a property is broken.
  void (*check)(std::string_view input);
  /// Examples to start from, and every input that has ever failed.
  std::vector<std::string> seeds;
};

Target http_target();
Target events_target();
Target lines_target();
Target message_target();
Target policy_target();
Target paths_target();
Target urls_target();
Target sql_target();
Target clients_target();
Target values_target();

inline std::vector<Target> all_targets() {
  return {http_target(),  events_target(), lines_target(), message_target(), policy_target(),
          paths_target(), urls_target(),   sql_target(),   clients_target(), values_target()};
}

inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error(std::string(place.file_name()) + ":" + std::to_string(place.line()));
}

/// A size to cut `input` into, which the input itself chooses.
inline std::size_t piece_size(std::string_view input) {
  return 1 + (input.size() % 13);
}

}  // namespace callgate::fuzz
