#include "callgate/router/names.h"

#include <algorithm>

#include "callgate/base/crypto.h"

namespace callgate::router {
namespace {

constexpr std::size_t kHashDigits = 8;
/// It leaves room for the hash of a name that is cut.
constexpr std::size_t kLongestLabel = 36;
constexpr std::string_view kPage = "ui://";

bool is_letter(char c) {
  return text::lower(c) >= 'a' && text::lower(c) <= 'z';
}

bool fits_scheme(char c) {
  return is_letter(c) || text::is_digit(c) || c == '-';
}

bool fits_name(char c) {
  return fits_scheme(c) || c == '_';
}

/// The start of `own` with `filler` for what does not fit, and then the hash of it all.
std::string cut(std::string_view own, std::size_t room, bool (*fits)(char), char filler) {
  std::string start(own.substr(0, room - kHashDigits - 1));
  std::ranges::replace_if(start, std::not_fn(fits), filler);
  return start + filler + crypto::to_hex(crypto::sha256(own)).substr(0, kHashDigits);
}

/// A label has no `__`, nor a `_` at its end, so the first `__` of a name ends it.
std::string label_of(std::string_view server) {
  constexpr std::size_t kCutLabel = 24;
  const bool fits = server.size() <= kLongestLabel && std::ranges::all_of(server, fits_name) &&
                    !text::contains(server, "__") && !server.ends_with('_');
  return fits ? std::string(server) : cut(server, kCutLabel, fits_scheme, '-');
}

/// Clients put a scheme in lower case. No two servers' names differ only in case.
std::string scheme_of(std::string_view server) {
  const std::string lower = text::lower(server);
  const std::string start = !lower.empty() && is_letter(lower.front()) ? lower : "s-" + lower;
  return start == lower && std::ranges::all_of(lower, fits_scheme)
             ? lower
             : cut(start, Names::kLongest, fits_scheme, '-');
}

std::optional<std::string> after(std::string_view shown, std::string_view label, std::string_view separator) {
  if (!shown.starts_with(label) || !shown.substr(label.size()).starts_with(separator)) return std::nullopt;
  return std::string(shown.substr(label.size() + separator.size()));
}

}  // namespace

Names::Names(std::string_view server) : label_(label_of(server)), scheme_(scheme_of(server)) {}

std::string Names::name(std::string_view own) const {
  const std::size_t room = kLongest - label_.size() - 2;
  const bool fits = own.size() <= room && std::ranges::all_of(own, fits_name);
  return label_ + "__" + (fits ? std::string(own) : cut(own, room, fits_name, '_'));
}

std::string Names::uri(std::string_view own) const {
  if (own.starts_with(kPage))
    return std::string(kPage).append(scheme_).append("/").append(own.substr(kPage.size()));
  return (scheme_ + "+").append(own);
}

std::string Names::token(std::string_view own) const {
  return (label_ + ":").append(own);
}

std::optional<std::string> Names::own_name(std::string_view shown) const {
  return after(shown, label_, "__");
}

std::optional<std::string> Names::own_uri(std::string_view shown) const {
  if (!shown.starts_with(kPage)) return after(shown, scheme_, "+");
  const auto rest = after(shown.substr(kPage.size()), scheme_, "/");
  return rest ? std::optional(std::string(kPage) + *rest) : std::nullopt;
}

std::optional<std::string> Names::own_token(std::string_view shown) const {
  return after(shown, label_, ":");
}

bool Names::may_be_cut(std::string_view shown) {
  const std::size_t last = shown.find_last_not_of("0123456789abcdef");
  return last != std::string_view::npos && shown[last] == '_' && shown.size() - last - 1 == kHashDigits;
}

}  // namespace callgate::router
