/// Runs the target that CALLGATE_FUZZ names, and first puts its seeds in the folder that is the last
/// argument.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "targets.h"

namespace {
void (*chosen)(std::string_view) = nullptr;
}

// NOLINTNEXTLINE(readability-identifier-naming,readability-non-const-parameter): libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const char* name = std::getenv("CALLGATE_FUZZ");
  for (const callgate::fuzz::Target& target : callgate::fuzz::all_targets()) {
    if (name == nullptr) std::cout << target.name << '\n';
    if (name == nullptr || target.name != name) continue;
    chosen = target.check;
    const std::filesystem::path corpus = (*arguments)[*count - 1];
    for (std::size_t i = 0; i < target.seeds.size() && is_directory(corpus); ++i)
      std::ofstream(corpus / ("seed-" + std::to_string(i)), std::ios::binary) << target.seeds[i];
  }
  if (chosen == nullptr) std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): likewise
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
