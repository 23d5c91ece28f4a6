#pragma once

#include <array>
#include <map>
#include <string>

#include "callgate/base/text.h"
#include "callgate/desktop/client_config.h"

/// The keys by which one client or another says how to reach a URL.
namespace callgate::desktop {

/// A number is spelt out, and null is empty.
inline std::string as_text(const json::Tree& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : json::dump(value);
}

/// Where an entry has several of these, clients take the first.
inline constexpr std::array kUrlKeys{"httpUrl", "serverUrl", "url"};

/// The result is empty for a command.
inline std::string url_key_of(const json::Tree& entry) {
  for (const char* key : kUrlKeys) {
    if (!as_text(member_of(entry, key)).empty() && member_of(entry, "type") != "stdio") return key;
  }
  return {};
}

inline std::string headers_key_of(const json::Tree& entry) {
  return entry.contains("http_headers") ? "http_headers" : "headers";
}

/// Codex names the variables that hold headers. These values refer to them as `${NAME}`.
inline std::map<std::string, std::string> variable_headers_of(const json::Tree& entry) {
  std::map<std::string, std::string> headers;
  for (const auto& [name, variable] : member_of(entry, "env_http_headers").items())
    headers[name] = "${" + as_text(variable) + "}";
  if (entry.contains("bearer_token_env_var"))
    headers["Authorization"] = "Bearer ${" + as_text(entry.at("bearer_token_env_var")) + "}";
  return headers;
}

/// Configs often have these, which callgate writes itself.
inline bool is_managed_header(std::string_view name) {
  return text::is_among(text::lower(name),
                        {"content-type", "accept", "accept-encoding", "connection", "mcp-protocol-version"});
}

}  // namespace callgate::desktop
