#include "callgate/document/diagnostics.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/base/unicode.h"

namespace callgate::document {

json::Tree Diagnostic::to_json() const {
  return {{"severity", severity == Severity::mistake ? "mistake" : "warning"},
          {"file", file},
          {"line", place.line},
          {"column", place.column},
          {"message", message}};
}

std::string Diagnostic::to_string() const {
  return text::printable(fmt::format("{}:{}:{}: {}{}", file, place.line, place.column,
                                     severity == Severity::warning ? "warning: " : "", message));
}

void Report::add(Severity severity, std::size_t& count, Place place, std::string message) {
  if (++count > kMostOfEach + 1) return;
  if (count > kMostOfEach) message = fmt::format("there are more; only the first {} are shown", kMostOfEach);
  Diagnostic diagnostic{severity, file_, place, std::move(message)};
  // A fault inside an anchor is met again at each alias.
  if (std::ranges::find(diagnostics_, diagnostic) == diagnostics_.end()) {
    const auto next = std::ranges::upper_bound(diagnostics_, place, {}, &Diagnostic::place);
    diagnostics_.insert(next, std::move(diagnostic));
  }
}

}  // namespace callgate::document
