#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace callgate::identity {

inline constexpr std::size_t kKeySize = 32;

/// The key in a state folder's `NAME.key`, made on first use. `loss` says what deleting it does.
/// Throws std::runtime_error.
std::string load_key(const std::string& state_dir, std::string_view name, std::string_view loss);

}  // namespace callgate::identity
