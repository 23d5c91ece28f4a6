#pragma once

#include <string>

namespace callgate::secrets {

/// A pattern that finds the end of each JSON string that names_a_secret(), and of some others.
std::string pattern_of_secret_names();

}  // namespace callgate::secrets
