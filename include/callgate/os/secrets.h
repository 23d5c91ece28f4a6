#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace callgate::os {

struct MissingSecret : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A secret kept in a file, less its final line end. Throws std::runtime_error.
std::string read_secret(const std::string& path);

/// An environment variable. Throws std::runtime_error if it is unset or empty.
std::string read_variable(std::string_view name);

/// Text as it stands, or what is within a `${…}`, which may have others within it.
struct Piece {
  std::string_view text;
  bool is_reference = false;
};
/// `$${` stands for `${` itself. Throws std::runtime_error.
std::vector<Piece> split_references(std::string_view text);

inline constexpr std::string_view kFileReference = "file:";
inline constexpr std::string_view kCredentialReference = "credential:";

/// Replaces `${NAME}` with that environment variable, and `${file:PATH}` or `${credential:NAME}` with that
/// file's secret. Throws std::runtime_error if one is unset, empty or unreadable; the message holds no
/// secret.
std::string expand_secrets(std::string_view text);

}  // namespace callgate::os
