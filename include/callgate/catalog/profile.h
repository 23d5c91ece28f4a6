#pragma once

#include <map>
#include <string>
#include <vector>

namespace callgate::catalog {

/// What a live server states about itself, beside its tools.
struct Profile {
  std::string name;
  std::string version;
  std::string revision;
  std::string instructions;
  std::vector<std::string> capabilities;
  /// URIs, URI templates and names.
  std::vector<std::string> resources;
  std::vector<std::string> templates;
  std::vector<std::string> prompts;
  /// The JSON text of each of those, by its URI or name.
  std::multimap<std::string, std::string> other_definitions;
};

}  // namespace callgate::catalog
