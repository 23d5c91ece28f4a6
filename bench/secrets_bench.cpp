// Counts what the detector of credentials finds in the files whose names come on standard input.
// With any argument, it also prints each line that it would mask.
#include <fmt/format.h>

#include <iostream>
#include <string>

#include "callgate/base/text.h"
#include "callgate/base/units.h"
#include "callgate/os/files.h"
#include "callgate/secrets/detector.h"

int main(int count, char** /*words*/) try {
  using namespace callgate;
  std::size_t files = 0;
  std::size_t lines = 0;
  std::size_t flagged_files = 0;
  std::size_t flagged_lines = 0;
  for (std::string path; std::getline(std::cin, path); ++files) {
    const std::string whole = os::read_file(path, 64 * kMiB);
    std::string masked = whole;
    const auto each = text::split(whole, '\n');
    lines += each.size();
    if (!secrets::mask_in_place(masked)) continue;
    ++flagged_files;
    for (const auto line : each) {
      if (secrets::mask(line) == line) continue;
      ++flagged_lines;
      if (count > 1) fmt::print("{}: {:.200}\n", path, text::trim(line));
    }
  }
  fmt::print("{} of {} files, and {} of {} lines\n", flagged_files, files, flagged_lines, lines);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
