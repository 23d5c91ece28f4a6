#include "callgate/desktop/client_config.h"

#include <fmt/format.h>

#include <stdexcept>

#include "callgate/base/units.h"
#include "callgate/os/files.h"
#include "syntax.h"

namespace callgate::desktop {
namespace {

constexpr std::size_t kLargestConfig = 64 * kMiB;
constexpr const char* kUnsupportedForm =
    "its entry is written in a form that callgate cannot change; write it as a plain table";

json::Tree& reach(json::Tree& root, const std::vector<std::string>& keys) {
  json::Tree* found = &root;
  for (const std::string& key : keys) {
    if (!found->contains(key)) throw std::runtime_error(kUnsupportedForm);
    found = &found->at(key);
  }
  return *found;
}

}  // namespace

const json::Tree& member_of(const json::Tree& object, std::string_view key) {
  static const json::Tree kNull;
  return object.contains(key) ? object.at(key) : kNull;
}

bool Entry::is_disabled() const {
  return member_of(value, "disabled") == true || member_of(value, "enabled") == false;
}

ClientConfig::ClientConfig(const std::string& path)
    : ClientConfig(path, os::read_file(os::absolute_path(path), kLargestConfig),
                   Client::of(os::absolute_path(path))) {
  path_ = os::absolute_path(path);
}

ClientConfig::ClientConfig(std::string path, std::string text, Client client)
    : path_(std::move(path)),
      syntax_(path_.ends_with(".toml") ? &toml_syntax() : &json_syntax()),
      text_(std::move(text)),
      client_(std::move(client)) {
  try {
    if (text_.size() > kLargestConfig) throw std::runtime_error("it is over 64 MiB; give a client's config");
    root_ = syntax_->parse(text_);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", path_, error.what()));
  }
}

std::vector<Entry> ClientConfig::entries() const {
  std::vector<Entry> found;
  Client client = client_;
  const auto add = [&](std::vector<std::string> keys) {
    const json::Tree* servers = &root_;
    for (const std::string& key : keys) servers = &member_of(*servers, key);
    if (!servers->is_object()) return;
    keys.emplace_back();
    for (const auto& [name, value] : servers->items()) {
      keys.back() = name;
      if (value.is_object()) found.push_back({keys, value, client});
    }
  };
  for (const char* key : {"mcpServers", "servers", "mcp_servers", "mcp.servers"}) add({key});
  add({"mcp", "servers"});
  for (const auto& [folder, project] : member_of(root_, "projects").items()) {
    client.workspace = folder;
    add({"projects", folder, "mcpServers"});
  }
  if (found.size() > kMostEntries)
    throw std::runtime_error(fmt::format("{} has over {} servers; split it", path_, kMostEntries));
  return found;
}

std::string ClientConfig::text_of(const Entry& entry) const {
  const Layout layout = syntax_->locate(text_, entry.keys);
  return text_.substr(layout.start, layout.end - layout.start);
}

void ClientConfig::change(const Entry& entry, const json::Tree& value) {
  try {
    std::string text = text_;
    for (const auto& [key, after] : value.items()) {
      const json::Tree& before = member_of(entry.value, key);
      if (before != after)
        text = with_key(text, *syntax_, syntax_->locate(text, entry.keys), key, before, after);
    }
    for (const auto& [key, before] : entry.value.items()) {
      if (!value.contains(key)) text = without_key(text, syntax_->locate(text, entry.keys), key);
    }
    adopt(std::move(text), entry, value);
  } catch (const std::exception&) {
    // What could not be read is the changed text, whose lines would mean nothing to the user.
    throw std::runtime_error(kUnsupportedForm);
  }
}

void ClientConfig::replace(const Entry& entry, std::string_view written) {
  const Layout layout = syntax_->locate(text_, entry.keys);
  std::string text = std::string(text_).replace(layout.start, layout.end - layout.start, written);
  json::Tree root = syntax_->parse(text);
  adopt(std::move(text), entry, reach(root, entry.keys));
}

void ClientConfig::adopt(std::string text, const Entry& entry, const json::Tree& value) {
  json::Tree meant = root_;
  reach(meant, entry.keys) = value;
  json::Tree said = syntax_->parse(text);
  // The order of keys does not count in this type.
  if (nlohmann::json(said) != nlohmann::json(meant)) throw std::runtime_error(kUnsupportedForm);
  text_ = std::move(text);
  root_ = std::move(said);
}

}  // namespace callgate::desktop
