#pragma once

#include <string>
#include <string_view>

/// What a server's text would tell a model and keep from a person. Each gives its evidence, or nothing.
namespace callgate::catalog {

std::string find_instruction(std::string_view words);
std::string find_invisible(std::string_view words);

}  // namespace callgate::catalog
