#include "callgate/os/secrets.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/base/units.h"
#include "callgate/base/url.h"
#include "callgate/os/files.h"
#include "callgate/os/supervisor.h"

namespace callgate::os {
namespace {

void mark_for_escapes(std::vector<Piece>& pieces) {
  const auto first_with = [&pieces](std::string_view part) {
    return std::ranges::find_if(pieces, [part](const Piece& piece) {
      return !piece.is_reference && text::contains(piece.text, part);
    });
  };
  const auto [scheme, at, query] = std::tuple(first_with("://"), first_with("@"), first_with("?"));
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece)
    piece->needs_escapes =
        piece > query || ((piece > scheme || scheme == pieces.end()) && piece < at && at != pieces.end());
}

std::string read_reference(std::string_view reference) {
  if (reference.starts_with(kFileReference))
    return read_secret(std::string(reference.substr(kFileReference.size())));
  if (reference.starts_with(kCredentialReference))
    return read_secret(credential_path(reference.substr(kCredentialReference.size())));
  return read_variable(reference);
}

}  // namespace

std::string Piece::filled_with(const std::string& value) const {
  if (!needs_escapes) return value;
  // A colon does no harm in a password, and one reference may hold both the user and the password.
  std::vector<std::string> parts;
  for (const std::string_view part : text::split(value, ':')) parts.push_back(percent_encode(part));
  return text::join(parts, ":");
}

std::string read_variable(std::string_view name) {
  auto value = environment(std::string(name)).value_or("");
  if (value.empty()) throw MissingSecret(fmt::format("${{{0}}} is unset or empty; set {0}", name));
  return value;
}

std::string read_secret(const std::string& path) {
  constexpr std::size_t kLargest = 32 * kKiB;
  std::string secret = read_file(path, kLargest);
  if (secret.size() > kLargest) {
    throw std::runtime_error(
        fmt::format("{} is larger than {}; it should hold one secret", path, format_size(kLargest)));
  }
  if (secret.starts_with(text::kByteOrderMark)) secret.erase(0, text::kByteOrderMark.size());
  if (secret.ends_with('\n')) secret.pop_back();
  if (secret.ends_with('\r')) secret.pop_back();
  if (secret.empty()) throw std::runtime_error(path + " is empty; put the secret in it");
  return secret;
}

std::vector<Piece> split_references(std::string_view text, Text kind) {
  std::vector<Piece> pieces;
  for (auto open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    pieces.push_back({text.substr(0, open)});
    text.remove_prefix(open + 1);
    if (pieces.back().text.ends_with('$')) continue;
    std::size_t end = 1;
    for (int depth = 1; depth > 0; ++end) {
      end = text.find_first_of("{}", end);
      if (end == std::string_view::npos) throw std::runtime_error("a `${` is never closed; add the `}`");
      depth += text[end] == '{' ? 1 : -1;
    }
    pieces.push_back({text.substr(1, end - 2), true});
    text.remove_prefix(end);
  }
  pieces.push_back({text});
  if (kind == Text::url) mark_for_escapes(pieces);
  return pieces;
}

std::string expand_secrets(std::string_view text, Text kind) {
  std::string expanded;
  for (const Piece& piece : split_references(text, kind))
    expanded += piece.is_reference ? piece.filled_with(read_reference(piece.text)) : std::string(piece.text);
  return expanded;
}

}  // namespace callgate::os
