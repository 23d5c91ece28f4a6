// What command servers are kept from.
#include <boost/tokenizer.hpp>
#include <unistd.h>

#include <filesystem>

#include "callgate/base/text.h"
#include "callgate/config/readers.h"
#include "callgate/os/links.h"
#include "callgate/os/process.h"
#include "callgate/os/secrets.h"
#include "callgate/os/supervisor.h"

namespace callgate::config {
namespace {

/// Its `..` stay, as they may follow a link.
std::string from_root(const std::string& path) {
  return std::filesystem::absolute(path);
}

/// The XDG specification says to ignore a relative path.
std::string xdg_folder(const std::string& variable, const std::string& in_home) {
  const std::string base = os::environment(variable).value_or("");
  if (base.starts_with('/')) return base + "/callgate";
  const auto home = os::home_folder();
  return home ? from_root(*home + in_home + "/callgate") : "";
}

/// The files of secrets that flags and variables name.
std::vector<std::string> secret_files(const Values& values) {
  std::vector<std::string> files{values.text("audit-key-file"),
                                 os::environment("CALLGATE_TOKEN_FILE").value_or(""),
                                 os::environment("CALLGATE_ADMIN_TOKEN_FILE").value_or("")};
  // A certificate's file may hold its key.
  for (const char* name :
       {"CLIENT_KEY", "CLIENT_CERTIFICATE", "TRACES_CLIENT_KEY", "TRACES_CLIENT_CERTIFICATE"})
    files.push_back(os::environment(fmt::format("OTEL_EXPORTER_OTLP_{}", name)).value_or(""));
  for (const char* name : {"header", "state-dsn", "approval-webhook", "approval-webhook-secret"}) {
    const Given* given = values.find(name);
    // Those that a config names were read through its Files.
    if (given == nullptr || (given->is_filled_in && given->typed)) continue;
    for (const std::string& written : given->is_filled_in ? given->written : given->values) {
      for (const os::Piece& piece : os::split_references(written)) {
        if (piece.is_reference && piece.text.starts_with(os::kFileReference))
          files.emplace_back(piece.text.substr(os::kFileReference.size()));
      }
    }
  }
  std::erase(files, "");
  return files;
}

std::optional<std::vector<std::string>> read_paths(const Values& values, std::string_view name,
                                                   const std::string& folder) {
  if (!values.has(name)) return std::nullopt;
  std::vector<std::string> paths;
  for (const std::string& path : values.all(name)) {
    if (path.empty() || text::contains(path, "*"))
      values.refuse(name, "a file or a whole folder, without *", path);
    paths.push_back(from_root(std::filesystem::path(folder) / os::expand_home(path)));
  }
  return paths;
}

}  // namespace

std::string usual_state_dir() {
  return xdg_folder("XDG_STATE_HOME", "/.local/state");
}

os::Sandbox read_sandbox(const Values& values, const std::string& folder) {
  os::Sandbox sandbox{
      .is_on = !text::is_among(values.choice("sandbox", {"on", "off", "true", "false"}), {"off", "false"}),
      .read = read_paths(values, "sandbox-read", folder),
      .write = read_paths(values, "sandbox-write", folder),
      .network = !values.has("sandbox-network") || values.toggle("sandbox-network")};
  if (!sandbox.is_on && (sandbox.limits_writing() || !sandbox.network))
    values.complain("sandbox", "the sandbox is both turned off and narrowed; keep one");
  return sandbox;
}

os::ProtectedPaths read_protected_paths(const Values& values) {
  const std::string state = state_dir(values);
  os::ProtectedPaths paths{.state = state.empty() ? "" : from_root(state),
                           .config_folder = xdg_folder("XDG_CONFIG_HOME", "/.config")};
  for (const std::string& file : secret_files(values)) paths.hidden.insert(from_root(file));
  std::error_code absent;
  const auto add_if_there = [&absent](std::set<std::string>& set, const std::string& path) {
    if (std::filesystem::exists(path, absent)) set.insert(from_root(path));
  };
  // These are of another callgate on this machine, unless they are this one's.
  auto folders = os::private_service_folders();
  folders.push_back(usual_state_dir());
  for (const std::string& folder : folders) {
    if (!os::is_within(paths.state, folder)) add_if_there(paths.hidden, folder);
  }
  add_if_there(paths.read_only, os::kServiceFolder);
  add_if_there(paths.read_only, values.text("ca-file"));
  const std::filesystem::path program = os::program_file();
  if (access(program.parent_path().c_str(), W_OK) == 0) add_if_there(paths.read_only, program);
  return paths;
}

void protect_unconfined_commands(Config& config) {
  const auto protect = [&config](const std::filesystem::path& folder, const std::vector<std::string>& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string program = text::contains(words[i], "/") ? "" : os::find_program(words[i]);
      const auto named = folder / os::expand_home(words[i]);
      std::error_code absent;
      if (!program.empty()) config.protected_paths.read_only.insert(from_root(program));
      // Other files among its arguments are more likely its data.
      const bool is_code = i < 2 || access(named.c_str(), X_OK) == 0;
      if (is_code && std::filesystem::is_regular_file(named, absent))
        config.protected_paths.read_only.insert(from_root(named));
    }
  };
  std::vector<std::string> words;
  for (const std::string& word : boost::tokenizer<boost::char_separator<char>>(
           config.notifiers.command, boost::char_separator<char>(" \t\n\"';|&()`")))
    words.push_back(word);
  protect({}, words);
  if (config.notifiers.desktop) protect({}, {config.notifiers.desktop->program});
  for (const Server& server : config.servers) {
    const os::Launch& launch = server.upstream.launch;
    if (!launch.sandbox.is_on) protect(launch.folder, launch.command);
  }
}

void Files::protect(os::ProtectedPaths& paths) const {
  for (const std::string& path : paths_) {
    (secrets_.contains(path) ? paths.hidden : paths.read_only).insert(from_root(path));
    paths.reloaded.insert(from_root(path));
  }
  for (const std::string& pattern : secrets_) {
    if (!paths_.contains(pattern)) paths.hidden_patterns.insert(from_root(pattern));
  }
}

}  // namespace callgate::config
