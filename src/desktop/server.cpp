#include "callgate/desktop/server.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/base/units.h"
#include "callgate/base/url.h"
#include "callgate/desktop/wrapping.h"
#include "callgate/os/links.h"
#include "callgate/os/process.h"
#include "callgate/os/secrets.h"
#include "keys.h"

namespace callgate::desktop {
namespace {

class EntryReader {
 public:
  explicit EntryReader(const Entry& entry) : entry_(entry.value), client_(entry.client) {}

  Server read() && {
    if (url_key_of(entry_).empty()) {
      read_command();
    } else {
      read_remote();
    }
    return std::move(server_);
  }

 private:
  void read_remote() {
    server_.url = word_at(url_key_of(entry_));
    server_.is_old_style = member_of(entry_, "type") == "sse";
    if (!Url::parse(server_.url).value_or(Url()).is_http())
      throw std::runtime_error("its URL is not an http or https one; correct it");
    for (const char* key : {"headersHelper", "authProviderType"}) {
      if (entry_.contains(key))
        throw std::runtime_error(
            fmt::format("its `{}` is for the client alone; give it a header, or use `callgate login`", key));
    }
    for (const auto& [name, value] : member_of(entry_, headers_key_of(entry_)).items())
      add_header(name, word(value));
    for (const auto& [name, variable] : variable_headers_of(entry_))
      add_header(name, os::expand_secrets(variable));
  }

  void add_header(const std::string& name, const std::string& value) {
    if (!is_header_name(name) || !is_header_value(value))
      throw std::runtime_error("one of its headers is malformed; correct it");
    if (!is_managed_header(name)) server_.headers.add(name, value);
    server_.given.emplace_back(name, value);
  }

  void read_command() {
    if (word_at("command").empty())
      throw std::runtime_error("it has neither a `command` nor a `url`; give it one");
    if (entry_.contains("args") && !entry_.at("args").is_array())
      throw std::runtime_error("its `args` is no list; make it one");
    server_.launch = {
        {os::expand_home(word_at("command"))}, std::vector<std::string>(), from_workspace(word_at("cwd"))};
    for (const json::Tree& each : member_of(entry_, "args")) server_.launch.command.push_back(word(each));
    if (entry_.contains("envFile")) read_env_file(from_workspace(word_at("envFile")));
    for (const auto& [name, value] : member_of(entry_, "env").items())
      server_.given.emplace_back(name, word(value));
    for (const json::Tree& name : member_of(entry_, "env_vars")) {
      if (const auto value = os::environment(word(name))) server_.given.emplace_back(word(name), *value);
    }
    auto variables = os::basic_environment();
    for (const std::string& entry : os::environment_entries()) {
      const std::string name = entry.substr(0, entry.find('='));
      if (client_.passes_environment && !name.starts_with("CALLGATE_"))
        variables[name] = os::environment(name).value_or("");
    }
    for (const auto& [name, value] : server_.given) variables[name] = value;
    for (const auto& [name, value] : variables)
      server_.launch.environment->push_back(fmt::format("{}={}", name, value));
  }

  void read_env_file(const std::string& path) {
    const std::string whole = os::read_file(path, kMiB);
    for (auto line : text::split(text::without_byte_order_mark(whole), '\n')) {
      line = text::trim(line);
      if (line.starts_with("export ")) line.remove_prefix(7);
      const auto equals = line.find('=');
      if (line.starts_with('#') || equals == std::string_view::npos) continue;
      auto value = text::trim(line.substr(equals + 1));
      const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
      value = is_quoted ? value.substr(1, value.find(value.front(), 1) - 1)
                        : text::trim(value.substr(0, value.find(" #")));
      server_.given.emplace_back(text::trim(line.substr(0, equals)), value);
    }
  }

  [[nodiscard]] std::string from_workspace(const std::string& path) const {
    return std::filesystem::path(client_.workspace) / os::expand_home(path);
  }

  [[nodiscard]] std::string word_at(const std::string& key) const { return word(member_of(entry_, key)); }

  [[nodiscard]] std::string word(const json::Tree& value) const {
    std::string written = as_text(value);
    if (client_.variables == Client::Variables::none) return written;
    std::string whole;
    for (const os::Piece& piece : os::split_references(written))
      whole += piece.is_reference ? value_of(piece.text) : with_bare_variables(piece.text);
    return whole;
  }

  /// One that is unset stays as it is written.
  [[nodiscard]] std::string with_bare_variables(std::string_view words) const {
    constexpr std::string_view kInName = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    std::string whole;
    for (auto sign = words.find('$');
         client_.variables == Client::Variables::bare && sign != std::string_view::npos;
         sign = words.find('$')) {
      const auto variable = words.substr(sign, words.find_first_not_of(kInName, sign + 1) - sign);
      whole.append(words.substr(0, sign))
          .append(os::environment(std::string(variable.substr(1))).value_or(std::string(variable)));
      words.remove_prefix(sign + variable.size());
    }
    return whole.append(words);
  }

  [[nodiscard]] std::string value_of(std::string_view name) const {
    if (name == "workspaceFolder") return client_.workspace;
    if (name == "workspaceFolderBasename") return std::filesystem::path(client_.workspace).filename();
    if (name == "userHome") return os::home_folder().value_or("");
    if (name == "pathSeparator" || name == "/") return "/";
    if (name.starts_with("file:")) return os::read_secret(os::expand_home(name.substr(5)));
    if (name.starts_with("input:"))
      throw std::runtime_error(
          fmt::format("${{{}}} is what the client asks its user for; use ${{env:NAME}} in its place", name));
    if (name.starts_with("env:")) name.remove_prefix(4);
    const auto fallback = name.find(":-");
    if (fallback == std::string_view::npos)
      return os::environment(std::string(name)) == "" ? "" : os::read_variable(name);
    return os::environment(std::string(name.substr(0, fallback)))
        .value_or(std::string(name.substr(fallback + 2)));
  }

  const json::Tree& entry_;
  const Client& client_;
  Server server_;
};

}  // namespace

Server Server::of(Entry entry) {
  if (Guard::of(entry)) entry.value = unwrapped(entry);
  return EntryReader(entry).read();
}

}  // namespace callgate::desktop
