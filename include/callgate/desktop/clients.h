#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The MCP clients of a desktop: where they keep their servers, and how they read them.
namespace callgate::desktop {

struct Client {
  enum class Variables : std::uint8_t {
    none,
    /// `${NAME}`, with the forms such as `${env:NAME}` that one client or another has.
    braced,
    /// Also `$NAME`.
    bare
  };

  Variables variables = Variables::braced;
  /// Its servers get all its environment, and not only the basic variables.
  bool passes_environment = false;
  bool is_codex = false;
  /// Where its servers run.
  std::string workspace;

  /// Recognises the client by its config's absolute path.
  static Client of(const std::string& path);
};

/// The paths of this user's client configs that exist.
std::vector<std::string> user_configs();
/// The paths of the client configs that the project in the present folder has.
std::vector<std::string> project_configs();

}  // namespace callgate::desktop
