#include "callgate/metrics/exposition.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"

namespace callgate::metrics {

void Exposition::add(const Family& family, const Labels& labels, double value, std::string_view suffix) {
  std::string& lines = families_[family.name];
  if (lines.empty())
    lines = fmt::format("# HELP callgate_{0} {1}\n# TYPE callgate_{0} {2}\n", family.name, family.help,
                        family.type);
  lines += fmt::format("callgate_{}{}", family.name, suffix);
  for (const auto& label : labels) {
    lines += fmt::format("{}{}=\"", &label == labels.data() ? '{' : ',', label.first);
    for (const char c : text::printable(label.second)) lines.append(c == '"' || c == '\\' ? "\\" : "") += c;
    lines += '"';
  }
  lines += fmt::format("{} {}\n", labels.empty() ? "" : "}", value);
}

std::string Exposition::text() const {
  std::string all;
  for (const auto& [name, lines] : families_) all += lines;
  return all;
}

}  // namespace callgate::metrics
