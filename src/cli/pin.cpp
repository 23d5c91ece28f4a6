#include <cstddef>
#include <filesystem>
#include <stdexcept>

#include "callgate/base/unicode.h"
#include "callgate/os/files.h"
#include "callgate/policy/guards.h"
#include "commands.h"
#include "options.h"
#include "output.h"
#include "survey.h"

namespace callgate::cli {
namespace {

/// Returns how many tools differ.
std::size_t show_changes(const policy::Pins& before, const policy::Pins& after) {
  std::size_t changed = 0;
  for (const auto& [name, pin] : after.tools) {
    const auto old = before.tools.find(name);
    const bool is_new = old == before.tools.end();
    if (!is_new && old->second.hash == pin.hash) continue;
    ++changed;
    fmt::print("{}: {}\n", text::printable(name), is_new ? "new" : "changed");
    for (const std::string& line :
         policy::describe_changes(is_new ? "{}" : old->second.definition, pin.definition))
      fmt::print("  {}\n", line);
  }
  for (const auto& [name, pin] : before.tools) {
    if (after.tools.contains(name)) continue;
    ++changed;
    fmt::print("{}: gone\n", text::printable(name));
  }
  return changed;
}

void write_pins(const std::string& path, const std::string& text) {
  if (text.size() > document::kMaxFileSize)
    throw std::runtime_error(fmt::format(
        "the definitions are larger than {}, the most that a policy can read; give --from a list of fewer",
        format_size(document::kMaxFileSize)));
  write_text(path, text);
}

int pin(const Arguments& arguments) {
  const std::string path = arguments.required("output", "say where to keep the pins; give -o FILE");
  const bool exists = std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > 0;
  const bool only_checks = arguments.toggle("check");
  const auto before = exists || only_checks
                          ? policy::Pins::parse(path, os::read_file(path, document::kMaxFileSize))
                          : policy::Pins();
  const auto offered = survey(arguments);
  if (!offered)
    throw UsageError("a server is needed; give its command after --, --upstream URL, or --from FILE");
  const auto after = policy::Pins::of(offered->tools);
  const std::size_t changed = exists ? show_changes(before, after) : 0;
  if (exists && (only_checks || changed == 0)) {
    fmt::print("{}\n", changed == 0 ? "Nothing has changed."
                                    : count_of(changed, "tool") +
                                          " changed. To accept that, pin again without --check.");
    return changed == 0 ? kSuccess : kFailure;
  }
  write_pins(path, after.text());
  fmt::print("Pinned {} in {}.\n", count_of(after.tools.size(), "tool"), text::printable(path));
  return kSuccess;
}

}  // namespace

Command pin_command() {
  const FlagGroup options{
      "Options",
      {{"output", "FILE", "The file that a policy's `pins` names", Flag::Kind::single, "-o"},
       {"check", "", "Only show what has changed, and fail if anything has", Flag::Kind::toggle}}};
  return {"pin",
          "Records what each of a server's tools looks like today",
          {options, survey_flags(), sandbox_flags()},
          pin,
          true};
}

}  // namespace callgate::cli
