#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgate/json/tree.h"

namespace callgate::cli {

using Row = std::vector<std::string>;

// Each of these escapes what is not safe for a terminal.
void print_line(std::string_view line);
void print_error(std::string_view message);
void print_json(const json::Tree& document);
void print_table(std::vector<Row> rows);
/// The first row is the heading. If no other follows, it prints `when_empty` instead.
void print_list(std::vector<Row> rows, std::string_view when_empty);

/// "1 tool", "2 tools".
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace callgate::cli
