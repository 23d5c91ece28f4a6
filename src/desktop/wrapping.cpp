#include "callgate/desktop/wrapping.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>

#include "callgate/os/secrets.h"
#include "keys.h"

namespace callgate::desktop {
namespace {

constexpr const char* kUrlVariable = "CALLGATE_UPSTREAM";
constexpr const char* kHeadersVariable = "CALLGATE_HEADER";
/// It has the keys that the entry had, in JSON, less the values that are in the other two.
constexpr const char* kFormerKeys = "CALLGATE_WRAPPED_V1";
/// Clients refuse these beside a command.
constexpr std::array kRemoteKeys{"url",
                                 "httpUrl",
                                 "serverUrl",
                                 "headers",
                                 "http_headers",
                                 "env_http_headers",
                                 "bearer_token_env_var",
                                 "oauth",
                                 "oauth_resource",
                                 "auth",
                                 "scopes"};

void wrap_remote(json::Tree& entry, const Client& client) {
  const std::string url_key = url_key_of(entry);
  const std::string headers_key = headers_key_of(entry);
  std::vector<std::string> lines;
  json::Tree unsent;
  for (const auto& [name, value] : member_of(entry, headers_key).items()) {
    std::string line = name + ": " + as_text(value);
    if (client.variables == Client::Variables::none) boost::replace_all(line, "${", "$${");
    if (is_managed_header(name)) {
      unsent[name] = value;
    } else {
      lines.push_back(std::move(line));
    }
  }
  for (const auto& [name, value] : variable_headers_of(entry)) {
    lines.push_back(std::string(name).append(": ").append(value));
    for (const os::Piece& piece : os::split_references(value)) {
      if (piece.is_reference) entry["env_vars"].push_back(piece.text);
    }
  }
  json::Tree variables = member_of(entry, "env").is_object() ? entry.at("env") : json::Tree::object();
  variables[kUrlVariable] = entry.at(url_key);
  if (!lines.empty()) variables[kHeadersVariable] = text::join(lines, "\n");
  json::Tree former;
  for (const char* key : kRemoteKeys) {
    if (entry.contains(key)) former[key] = key == headers_key ? unsent : entry.at(key);
    entry.erase(key);
  }
  former[url_key] = nullptr;
  if (entry.contains("type")) former["type"] = std::exchange(entry["type"], "stdio");
  variables[kFormerKeys] = json::dump(former);
  entry["env"] = std::move(variables);
}

/// Adds the headers in `lines` to `headers`, except those that Codex takes from variables.
json::Tree headers_from(const std::string& lines, json::Tree headers, const json::Tree& former,
                        const Client& client) {
  auto references = variable_headers_of(former);
  for (const auto line : text::split(lines, '\n')) {
    const std::string name(line.substr(0, line.find(':')));
    if (name.size() == line.size()) continue;
    std::string value(text::trim(line.substr(name.size() + 1)));
    if (references.contains(name) && references[name] == value) continue;
    if (client.variables == Client::Variables::none) boost::replace_all(value, "$${", "${");
    headers[name] = value;
  }
  return headers;
}

void unwrap_remote(json::Tree& entry, const Client& client) {
  json::Tree variables = member_of(entry, "env");
  const auto former = json::Tree::parse(as_text(member_of(variables, kFormerKeys)), nullptr, false);
  if (!former.is_object())
    throw std::runtime_error(
        "its entry no longer says what it was; take that from the backup in the state folder");
  for (const char* key : {"command", "args", "env_vars"}) entry.erase(key);
  // The headers go back under the key that they had, even if this client usually has the other one.
  const std::string headers_key =
      client.is_codex && !former.contains("headers") ? "http_headers" : headers_key_of(former);
  for (const auto& [key, value] : former.items())
    entry[key] =
        value.is_null() && text::is_among(key, kUrlKeys) ? member_of(variables, kUrlVariable) : value;
  entry[headers_key] = headers_from(as_text(member_of(variables, kHeadersVariable)),
                                    member_of(former, headers_key), former, client);
  if (entry[headers_key].is_null()) entry.erase(headers_key);
  for (const char* name : {kUrlVariable, kHeadersVariable, kFormerKeys}) variables.erase(name);
  entry["env"] = variables;
  if (variables.empty()) entry.erase("env");
}

}  // namespace

bool runs_callgate(const Entry& entry) {
  const json::Tree& words = member_of(entry.value, "args");
  // The binary may have any name, but `wrap` writes its flags in this order.
  const bool has_our_flags = words.is_array() && words.size() >= 6 && words[0] == "--policy" &&
                             words[2] == "--name" && words[4] == "--state-dir";
  return has_our_flags ||
         std::filesystem::path(as_text(member_of(entry.value, "command"))).filename() == "callgate";
}

std::optional<Guard> Guard::of(const Entry& entry) {
  const json::Tree& words = member_of(entry.value, "args");
  if (!runs_callgate(entry) || !words.is_array()) return std::nullopt;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const auto value_of = [&](const char* flag) {
    const auto found = std::find(words.begin(), dashes, flag);
    return dashes - found >= 2 ? as_text(*(found + 1)) : "";
  };
  Guard guard{as_text(member_of(entry.value, "command")), value_of("--policy"), value_of("--name"),
              value_of("--state-dir")};
  const bool has_server = words.end() - dashes >= 2 || member_of(entry.value, "env").contains(kFormerKeys);
  if (!has_server || guard.policy.empty() || guard.name.empty() || guard.state_dir.empty())
    return std::nullopt;
  return guard;
}

json::Tree wrapped(const Entry& entry, const Guard& guard) {
  json::Tree value = entry.value;
  // Clients give a server few variables, so the state folder is named outright.
  json::Tree words{"--policy", guard.policy, "--name", guard.name, "--state-dir", guard.state_dir};
  const bool is_remote = !url_key_of(value).empty();
  if (!is_remote) {
    words.insert(words.end(), {"--", value.at("command")});
    for (const json::Tree& word : member_of(value, "args")) words.push_back(word);
  }
  value["command"] = guard.program;
  value["args"] = std::move(words);
  if (is_remote) wrap_remote(value, entry.client);
  return value;
}

json::Tree unwrapped(const Entry& entry) {
  json::Tree value = entry.value;
  const json::Tree& words = entry.value.at("args");
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (words.end() - dashes < 2) {
    unwrap_remote(value, entry.client);
    return value;
  }
  value["command"] = *(dashes + 1);
  value["args"] = json::Tree(dashes + 2, words.end());
  return value;
}

}  // namespace callgate::desktop
