/// Desktop clients' configs, in JSON with comments and in TOML.
#include <algorithm>
#include <optional>

#include "callgate/base/headers.h"
#include "callgate/base/text.h"
#include "callgate/desktop/wrapping.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

using desktop::ClientConfig;
using desktop::Entry;
using desktop::member_of;

/// The order of keys does not count in this type.
bool means_the_same(const json::Tree& one, const json::Tree& other) {
  return nlohmann::json(one) == nlohmann::json(other);
}

bool is_plain_command(const json::Tree& entry) {
  return member_of(entry, "command").is_string() &&
         (!entry.contains("args") || entry.at("args").is_array()) && !entry.contains("url") &&
         !entry.contains("httpUrl") && !entry.contains("serverUrl");
}

bool are_plain_headers(const json::Tree& headers) {
  bool are_plain = headers.is_object() && !headers.empty();
  for (const auto& [name, value] : headers.items()) {
    const std::string words = value.is_string() ? value.get<std::string>() : "\n";
    are_plain = are_plain && is_header_name(name) && is_header_value(words) && text::trim(words) == words;
  }
  return are_plain;
}

bool is_plain_remote(const Entry& entry) {
  bool is_plain = entry.value.contains("url");
  for (const auto& [key, value] : entry.value.items()) {
    const std::string words = value.is_string() ? value.get<std::string>() : "";
    if (key == (entry.client.is_codex ? "http_headers" : "headers")) {
      is_plain = is_plain && are_plain_headers(value);
    } else if (key == "bearer_token_env_var") {
      // Beside headers, the token might take the place of one.
      is_plain = is_plain && is_header_name(words) && entry.value.size() == 2;
    } else {
      is_plain = is_plain && text::is_among(key, {"url", "type"}) && !words.empty() && words != "stdio";
    }
  }
  return is_plain;
}

/// A change is either refused, or leaves a text in which that entry alone differs. Returns whether it was
/// made.
bool check_change(ClientConfig& config, const Entry& entry, const json::Tree& value) {
  const ClientConfig before = config;
  try {
    config.change(entry, value);
  } catch (const std::runtime_error&) {
    require(config.text() == before.text());
    return false;
  }
  const auto entries = ClientConfig(config.path(), config.text(), entry.client).entries();
  require(entries.size() == before.entries().size());
  for (const Entry& old : before.entries()) {
    const auto now = std::ranges::find(entries, old.keys, &Entry::keys);
    require(now != entries.end() && means_the_same(now->value, old.keys == entry.keys ? value : old.value));
  }
  return true;
}

void check_entry(ClientConfig config, const Entry& entry) {
  require(text::contains(config.text(), config.text_of(entry)));
  const bool is_command = is_plain_command(entry.value);
  if (desktop::Guard::of(entry) || !(is_command || is_plain_remote(entry))) return;
  const desktop::Guard guard{"/opt/gate", "/p \"é\".yaml", "n", "/state"};
  const Entry wrapped{entry.keys, desktop::wrapped(entry, guard), entry.client};
  const desktop::Guard found = desktop::Guard::of(wrapped).value_or(desktop::Guard());
  require(found.program == guard.program && found.policy == guard.policy && found.name == guard.name &&
          found.state_dir == guard.state_dir);
  json::Tree original = entry.value;
  if (is_command && !original.contains("args")) original["args"] = json::Tree::array();
  const json::Tree unwrapped = desktop::unwrapped(wrapped);
  require(means_the_same(unwrapped, original));
  if (check_change(config, entry, wrapped.value)) check_change(config, wrapped, unwrapped);
}

void check_config(const char* path, std::string_view input, const desktop::Client& client) {
  std::optional<ClientConfig> config;
  std::vector<Entry> entries;
  try {
    entries = config.emplace(path, std::string(input), client).entries();
  } catch (const std::runtime_error&) {
    return;
  }
  // Each change reads the whole text several times.
  for (std::size_t i = 0; i < std::min<std::size_t>(entries.size(), 3); ++i) check_entry(*config, entries[i]);
}

void check_clients(std::string_view input) {
  check_config("mcp.json", input, {});
  check_config("config.toml", input, {.variables = desktop::Client::Variables::none, .is_codex = true});
}

}  // namespace

Target clients_target() {
  return {
      "clients",
      check_clients,
      {R"({ // ours
  "mcpServers": {
    "files": {"command": "npx", /* why */ "args": ["-y", "--", "a\u00e9",], "env": {"A": "${B}"}},
    "web": {
      "type": "http",
      "url": "https://a.example/mcp", // theirs
      "headers": {"X-Key": "${env:KEY}", "Accept": "*/*"},
    }
  }
})",
       R"({"projects":{"/p":{"mcpServers":{"a":{"command":"a"}}}},"mcp":{"servers":{"b":{"command":"callgate",
"args":["--policy","p","--name","b","--state-dir","s","--","b"]}}}})",
       "a = { urlé\n", "[=]\n",
       R"(model = "m" # ours
[mcp_servers.files]
command = 'npx'
args = [
  "-y", # é
  "a",
]

[mcp_servers.web]
url = "https://a.example/mcp"
[mcp_servers.web.http_headers]
X-Key = "${a}"
)",
       R"([mcp_servers]
a = { url = "https://a.example/", bearer_token_env_var = "T" }
"b c".command = "b"
)"}};
}

}  // namespace callgate::fuzz
