#include "callgate/document/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>

#include "callgate/base/unicode.h"

namespace callgate::document {

std::string Diagnostic::to_string() const {
  return text::printable(fmt::format("{}:{}:{}: {}{}", file, place.line, place.column,
                                     severity == Severity::warning ? "warning: " : "", message));
}

void Report::add(Severity severity, std::size_t& count, Place place, std::string message) {
  if (++count > kMostOfEach + 1) return;
  if (count > kMostOfEach) message = fmt::format("there are more; only the first {} are shown", kMostOfEach);
  Diagnostic diagnostic{severity, file_, place, std::move(message)};
  // A fault inside an anchor is met again at each alias.
  if (std::find(diagnostics_.begin(), diagnostics_.end(), diagnostic) == diagnostics_.end()) {
    const auto is_before = [](Place at, const Diagnostic& other) { return at < other.place; };
    const auto next = std::upper_bound(diagnostics_.begin(), diagnostics_.end(), place, is_before);
    diagnostics_.insert(next, std::move(diagnostic));
  }
}

}  // namespace callgate::document
