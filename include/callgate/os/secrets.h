#pragma once

#include <cstdint>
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

/// In a URL, what is filled in as a user, a password or a part of the query is taken as it is, and so is
/// escaped.
enum class Text : std::uint8_t { plain, url };

/// Text as it stands, or what is within a `${…}`, which may have others within it.
struct Piece {
  std::string_view text;
  bool is_reference = false;
  bool needs_escapes = false;

  /// What stands for this reference, if it has that value.
  [[nodiscard]] std::string filled_with(const std::string& value) const;
};
/// `$${` stands for `${` itself. Throws std::runtime_error.
std::vector<Piece> split_references(std::string_view text, Text kind = Text::plain);

inline constexpr std::string_view kFileReference = "file:";
inline constexpr std::string_view kCredentialReference = "credential:";

/// Replaces `${NAME}` with that environment variable, and `${file:PATH}` or `${credential:NAME}` with that
/// file's secret. Throws std::runtime_error if one is unset, empty or unreadable; the message holds no
/// secret.
std::string expand_secrets(std::string_view text, Text kind = Text::plain);

}  // namespace callgate::os
