#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "callgate/desktop/clients.h"
#include "callgate/json/tree.h"

namespace callgate::desktop {

struct Syntax;

/// A server as a client's config has it written.
struct Entry {
  /// The keys that lead to it, of which the last is its name.
  std::vector<std::string> keys;
  json::Tree value;
  Client client;

  [[nodiscard]] const std::string& name() const { return keys.back(); }
  [[nodiscard]] bool is_disabled() const;
};

/// A client's config file, in JSON with comments or in TOML. All of it throws std::runtime_error.
class ClientConfig {
 public:
  static constexpr std::size_t kMostEntries = 200;

  explicit ClientConfig(const std::string& path);
  /// Reads no file. `path` only chooses the language, and names the config in errors.
  ClientConfig(std::string path, std::string text, Client client);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::vector<Entry> entries() const;
  [[nodiscard]] std::string text_of(const Entry& entry) const;

  /// These two change the text alone, and not even that unless it then says exactly what was meant.
  void change(const Entry& entry, const json::Tree& value);
  void replace(const Entry& entry, std::string_view written);

 private:
  void adopt(std::string text, const Entry& entry, const json::Tree& value);

  std::string path_;
  const Syntax* syntax_;
  std::string text_;
  Client client_;
  json::Tree root_;
};

/// The value at `key`, or null, whatever `object` is.
const json::Tree& member_of(const json::Tree& object, std::string_view key);

}  // namespace callgate::desktop
