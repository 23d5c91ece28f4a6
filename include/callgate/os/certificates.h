#pragma once

#include <optional>
#include <string>

namespace callgate::os {

/// The file in which this distribution keeps the authorities that it trusts, if it has one.
std::optional<std::string> system_certificates();

}  // namespace callgate::os
