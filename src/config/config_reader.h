#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "callgate/config/files.h"
#include "callgate/config/values.h"
#include "callgate/identity/template.h"

namespace callgate::config {

/// A key of a config file, and the flag that means the same.
struct Key {
  enum class Kind : std::uint8_t {
    text,
    /// Relative to the file.
    path,
    list,
    /// What is filled in as its password is escaped.
    url,
    /// Without `${…}` filled in.
    verbatim,
    /// Left to its reader.
    node
  };

  /// With dots between the maps that lead to it.
  std::string_view path;
  std::string_view flag;
  Kind kind = Kind::text;
};

/// One config file, being read.
class ConfigReader {
 public:
  using Wanted = std::function<bool(std::string_view flag)>;

  /// Throws std::runtime_error if it cannot be read.
  ConfigReader(const std::string& path, Files& read_through);

  /// Flattens a map. Keys that are not `wanted` are known, but not read.
  Values read(const document::Node& map, std::string_view what, std::span<const Key> keys,
              const Wanted& wanted = {});
  /// Nothing, after a mistake.
  std::optional<identity::Template> read_template(const document::Node& node, std::string_view what,
                                                  os::Text kind = os::Text::plain);
  /// Whether a mistake at this place may come of a secret that is missing.
  [[nodiscard]] bool lacks_secret_at(document::Place place) const {
    return std::ranges::count(files.missing_secrets, place, &document::Diagnostic::place) > 0;
  }
  [[nodiscard]] std::string resolve(const std::string& path) const;

  Files& files;
  document::Report report;
  /// Null if the file is not YAML or JSON.
  document::NodePtr root;
  /// The file's folder, as an absolute path.
  std::string folder;

 private:
  void flatten(const document::Node& map, std::string_view what, const std::string& prefix,
               std::span<const Key> keys, const Wanted& wanted, Values& values);
  void note_missing(document::Place place, std::string why);
  Given read_value(const document::Entry& entry, const Key& key);
};

}  // namespace callgate::config
