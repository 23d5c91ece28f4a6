#include "callgate/desktop/clients.h"

#include <filesystem>

#include "callgate/base/text.h"
#include "callgate/os/process.h"

namespace callgate::desktop {
namespace {

std::vector<std::string> those_present(std::vector<std::string> paths) {
  std::error_code absent;
  std::erase_if(
      paths, [&absent](const std::string& path) { return !std::filesystem::is_regular_file(path, absent); });
  for (std::string& path : paths) path = os::absolute_path(path);
  return paths;
}

std::string folder_from(const std::string& variable, const std::string& usual) {
  const std::string given = os::environment(variable).value_or("");
  return given.starts_with('/') ? given : usual;
}

}  // namespace

Client Client::of(const std::string& path) {
  const std::filesystem::path file(path);
  const std::string name = file.filename();
  const std::string folder = file.parent_path().filename();
  Client client{.workspace = file.parent_path()};
  if (text::is_among(folder, {".vscode", ".cursor", ".gemini", ".codex"})) {
    client.workspace = file.parent_path().parent_path();
  } else if (text::is_among(path, user_configs())) {
    client.workspace = os::home_folder().value_or("");
  }
  client.is_codex = name.ends_with(".toml");
  if (client.is_codex || name == "claude_desktop_config.json") {
    client.variables = Variables::none;
    return client;
  }
  if (name == "settings.json" && folder != ".vscode" && folder != "User") client.variables = Variables::bare;
  client.passes_environment = true;
  return client;
}

std::vector<std::string> user_configs() {
  const auto home = os::home_folder();
  if (!home) return {};
  const std::string config = folder_from("XDG_CONFIG_HOME", *home + "/.config");
  std::vector<std::string> paths{config + "/Claude/claude_desktop_config.json",
                                 folder_from("CLAUDE_CONFIG_DIR", *home) + "/.claude.json",
                                 *home + "/.cursor/mcp.json",
                                 *home + "/.codeium/windsurf/mcp_config.json",
                                 *home + "/.gemini/settings.json",
                                 folder_from("CODEX_HOME", *home + "/.codex") + "/config.toml"};
  for (const char* edition : {"/Code", "/Code - Insiders", "/VSCodium"}) {
    const std::string user = config + edition + "/User";
    paths.insert(paths.end(), {user + "/mcp.json", user + "/settings.json"});
    std::error_code absent;
    for (const auto& profile : std::filesystem::directory_iterator(user + "/profiles", absent))
      paths.push_back(profile.path() / "mcp.json");
  }
  return those_present(std::move(paths));
}

std::vector<std::string> project_configs() {
  return those_present(
      {".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", ".codex/config.toml"});
}

}  // namespace callgate::desktop
