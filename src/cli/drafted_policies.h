#pragma once

#include <map>
#include <string>

#include "callgate/catalog/record.h"
#include "callgate/config/files.h"
#include "callgate/desktop/server.h"

namespace callgate::cli {

/// The policies of wrapped servers, in the user's config folder. None is ever overwritten.
class DraftedPolicies {
 public:
  struct Choice {
    /// The server's name, with a number if another server has that.
    std::string name;
    std::string path;
    config::PolicyPtr policy;
    /// Empty if the file is there already.
    std::string draft;
  };

  explicit DraftedPolicies(std::string folder) : folder_(std::move(folder)) {}

  /// Writes nothing. Throws std::runtime_error if the server's policy has mistakes.
  Choice choose(const catalog::Record& record, const desktop::Server& server);
  void write(const Choice& choice) const;

 private:
  std::string folder_;
  /// Choices are remembered by path, as a dry run leaves no file to find.
  std::map<std::string, config::PolicyPtr> chosen_;
};

/// As "9 tools allowed", and the names of those that ask, are refused or are hidden, a line each.
std::string describe_treatment(const policy::Policy& policy, const catalog::Record& record);

}  // namespace callgate::cli
