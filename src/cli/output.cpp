#include "output.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"

namespace callgate::cli {

void print_line(std::string_view line) {
  fmt::print("{}\n", text::printable(line));
}

void print_error(std::string_view message) {
  fmt::print(stderr, "callgate: {}\n", text::printable(message));
}

void print_json(const json::Tree& document) {
  fmt::print("{}\n", json::dump(document));
}

void print_table(std::vector<Row> rows) {
  std::vector<std::size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = text::printable(row[i]);
      widths[i] = std::max(widths[i], text::count_characters(row[i]));
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - text::count_characters(row[i]) + 2, ' ');
    }
    fmt::print("{}\n", line);
  }
}

void print_list(std::vector<Row> rows, std::string_view when_empty) {
  if (rows.size() == 1) rows = {Row{std::string(when_empty)}};
  print_table(std::move(rows));
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace callgate::cli
