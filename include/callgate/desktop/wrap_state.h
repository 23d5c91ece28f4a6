#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgate/desktop/client_config.h"

namespace callgate::desktop {

/// What `wrap` keeps in the state folder, where servers cannot read the secrets in it. It throws
/// std::runtime_error.
class WrapState {
 public:
  explicit WrapState(const std::string& state_dir) : folder_(state_dir + "/wrapped-v1") {}

  /// The configs that were ever changed and still exist, and the user's own.
  [[nodiscard]] std::vector<std::string> known_configs() const;

  /// Has the config's text take the place of `before` in its file, and returns the path of the backup.
  [[nodiscard]] std::string save(const ClientConfig& config, const std::string& before) const;

  /// These two take the text of an entry, so that one which nobody has edited gets back its very bytes.
  void keep_original(const std::string& wrapped, const std::string& original) const;
  [[nodiscard]] std::optional<std::string> original_of(const std::string& wrapped) const;

 private:
  [[nodiscard]] std::string file_for(const char* kind, const std::string& key) const;

  std::string folder_;
};

}  // namespace callgate::desktop
