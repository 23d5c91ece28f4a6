#include "callgate/identity/template.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "callgate/base/headers.h"
#include "callgate/base/unicode.h"
#include "callgate/base/url.h"
#include "callgate/os/secrets.h"
#include "callgate/os/supervisor.h"

namespace callgate::identity {
namespace {

constexpr std::string_view kClaimReference = "caller.claims.";

std::string claim_as_text(const Caller& caller, const std::string& name) {
  const json::Value claim = caller.claims ? find_claim(caller.claims->value(), name) : json::Value();
  if (claim.is(json::Type::number)) return json::canonical(claim);
  if (claim.string().empty())
    throw std::runtime_error(fmt::format("it has no text in the claim {}", text::quote(name)));
  return std::string(claim.string());
}

/// A leading dash would be an option to a command.
bool is_segment(std::string_view value) {
  return !value.starts_with('.') && !value.starts_with('-') &&
         value.find_first_of("/\\") == std::string_view::npos;
}

std::string fit(std::string value, Template::Use use) {
  if (text::printable(value) != value || text::trim(value) != value ||
      (use != Template::Use::header && !is_segment(value))) {
    throw std::runtime_error(fmt::format("{} is not fit to be one {}", text::quote(value),
                                         use == Template::Use::header ? "header value" : "path segment"));
  }
  return value;
}

}  // namespace

Template::Template(std::string_view written, const std::string& folder, const ReadSecret& read_secret,
                   os::Text kind) {
  for (const os::Piece& piece : os::split_references(written, kind)) {
    const std::string_view words = piece.text;
    if (!piece.is_reference) {
      parts_.push_back({Part::Kind::text, std::string(words)});
    } else if (words == "caller.name") {
      parts_.push_back({Part::Kind::name});
    } else if (words.starts_with(kClaimReference)) {
      parts_.push_back({Part::Kind::claim, std::string(words.substr(kClaimReference.size()))});
    } else if (words.starts_with("caller.")) {
      throw std::runtime_error(
          fmt::format("${{{}}} is not known; use ${{caller.name}} or ${{caller.claims.X}}", words));
    } else if (words.starts_with(os::kFileReference)) {
      add_file(words.substr(os::kFileReference.size()), folder, read_secret);
    } else if (words.starts_with(os::kCredentialReference)) {
      parts_.push_back({Part::Kind::text,
                        read_secret(os::credential_path(words.substr(os::kCredentialReference.size())))});
    } else {
      parts_.push_back({Part::Kind::text, os::read_variable(words)});
    }
    if (Part& part = parts_.back(); piece.is_reference && part.kind == Part::Kind::text)
      part.words = piece.filled_with(part.words);
  }
}

void Template::add_file(std::string_view written, const std::string& folder, const ReadSecret& read_secret) {
  if (text::contains(written, os::kFileReference))
    throw std::runtime_error("a ${file:…} cannot be within another; name the file itself");
  auto path = std::make_shared<Template>(written, folder, read_secret);
  if (path->is_per_caller()) {
    parts_.push_back({Part::Kind::file, folder, std::move(path)});
  } else {
    parts_.push_back({Part::Kind::text, read_secret(std::filesystem::path(folder) / path->sample())});
  }
}

bool Template::is_per_caller() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.kind != Part::Kind::text; });
}

std::vector<std::string> Template::file_patterns() const {
  std::vector<std::string> patterns;
  for (const Part& part : parts_) {
    if (part.path) patterns.push_back(std::filesystem::path(part.words) / part.path->sample("*"));
  }
  return patterns;
}

std::string Template::sample(std::string_view stand_in) const {
  std::string result;
  for (const Part& part : parts_) result += part.kind == Part::Kind::text ? part.words : stand_in;
  return result;
}

std::string Template::fill(const Caller& caller, Use use) const {
  std::string result;
  for (const Part& part : parts_) {
    std::string value = part.words;
    if (part.kind == Part::Kind::name) value = fit(caller.name, use);
    if (part.kind == Part::Kind::claim) value = fit(claim_as_text(caller, part.words), use);
    if (part.kind == Part::Kind::file)
      value = os::read_secret(std::filesystem::path(part.words) / part.path->fill(caller, Use::path));
    result += use == Use::url && part.kind != Part::Kind::text ? percent_encode(value) : value;
  }
  if (use == Use::header && !is_header_value(result))
    throw std::runtime_error("its file holds a line break or control character");
  return result;
}

}  // namespace callgate::identity
