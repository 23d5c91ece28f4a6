#include "callgate/mcp/mirror.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"

namespace callgate::mcp {
namespace {

constexpr std::string_view kEncodedPrefix = "=?base64?";
constexpr std::string_view kEncodedSuffix = "?=";

bool is_encoded(std::string_view value) {
  return value.size() >= kEncodedPrefix.size() + kEncodedSuffix.size() && value.starts_with(kEncodedPrefix) &&
         value.ends_with(kEncodedSuffix);
}

bool is_plain(std::string_view value) {
  return value == text::trim(value) &&
         std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

bool says(std::string_view header, std::string_view value, std::string_view expected) {
  return header == kNameHeader && is_encoded(value) ? decode_header_value(value) == expected
                                                    : value == expected;
}

std::optional<Error> check(const Headers& headers, std::string_view header, std::string_view expected,
                           bool required) {
  const auto value = headers.find(header);
  if (value ? says(header, *value, expected) : !required) return std::nullopt;
  return Error{400, kHeaderMismatch,
               value ? fmt::format("the {} header says {} but the body says {}; make them agree", header,
                                   text::quote(*value), text::quote(expected))
                     : fmt::format("the {} header is missing; set it to {}", header, text::quote(expected))};
}

}  // namespace

std::string encode_header_value(std::string_view value) {
  if (is_plain(value) && !is_encoded(value)) return std::string(value);
  return fmt::format("{}{}{}", kEncodedPrefix, crypto::to_base64(value), kEncodedSuffix);
}

std::optional<std::string> decode_header_value(std::string_view value) {
  if (!is_encoded(value)) return std::string(value);
  value.remove_prefix(kEncodedPrefix.size());
  value.remove_suffix(kEncodedSuffix.size());
  return crypto::from_base64(value);
}

std::optional<Error> add_mirror(Headers& headers, const Message& message) {
  if (message.version.empty()) return std::nullopt;
  if (!is_plain(message.version) || !is_plain(message.method)) {
    return Error{400, kInvalidRequest,
                 "the method and the protocol version must be plain ASCII; correct them"};
  }
  headers.add(kVersionHeader, message.version);
  if (!is_stateless_revision(message.version)) return std::nullopt;
  headers.add(kMethodHeader, message.method);
  if (const auto key = message.info->name_key; !key.empty())
    headers.add(kNameHeader, encode_header_value(message.params[key].string()));
  return std::nullopt;
}

Headers without_mirror(const Headers& headers) {
  Headers kept;
  for (const auto [name, value] : headers) {
    const bool mirrors = text::istarts_with(name, "Mcp-") && !text::iequals(name, kVersionHeader);
    if (!mirrors && !text::iequals(name, kLastEventHeader)) kept.add(name, value);
  }
  return kept;
}

Headers headers_for_post(const Headers& headers) {
  Headers all{{"Content-Type", "application/json"}, {"Accept", kJsonOrEvents}};
  for (const auto [name, value] : without_mirror(headers)) {
    if (!text::iequals(name, "Content-Type") && !text::iequals(name, "Accept")) all.add(name, value);
  }
  return all;
}

std::optional<Error> check_mirror(const Headers& headers, const Message& message) {
  const bool is_request = message.kind == Kind::request;
  const bool required = is_request && is_stateless_revision(message.version);
  if (!message.version.empty()) {
    if (auto error = check(headers, kVersionHeader, message.version, required)) return error;
  } else if (is_request && headers.find(kVersionHeader) == kFirstStateless) {
    return Error{400, message.is(Method::initialize) ? kHeaderMismatch : kInvalidParams,
                 fmt::format("the {} header says 2026-07-28, so params._meta needs \"{}\"", kVersionHeader,
                             kVersionKey)};
  }
  if (auto error = check(headers, kMethodHeader, message.method, required)) return error;
  const auto key = message.info->name_key;
  if (key.empty()) return std::nullopt;
  // Tasks are an extension, whose header is for the server to demand.
  return check(headers, kNameHeader, message.params[key].string(), required && key != "taskId");
}

}  // namespace callgate::mcp
