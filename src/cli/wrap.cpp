#include <algorithm>
#include <filesystem>
#include <functional>
#include <future>
#include <map>

#include "callgate/base/unicode.h"
#include "callgate/desktop/wrap_state.h"
#include "callgate/desktop/wrapping.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "drafted_policies.h"
#include "options.h"
#include "output.h"
#include "survey.h"

namespace callgate::cli {
namespace {

using desktop::ClientConfig;
using desktop::Entry;

/// Changes one entry of a config, and returns what to say of it. Throws std::runtime_error.
using Change = std::function<std::string(ClientConfig& config, const Entry& entry)>;

/// Whether every entry could be changed. One that cannot is left as it is, and the others go on.
bool change_config(const Arguments& arguments, const std::string& path, const Change& change) {
  ClientConfig config(path);
  const std::string before = config.text();
  const auto entries = config.entries();
  if (entries.empty() && !arguments.has("CONFIG")) return true;
  print_line(config.path());
  if (entries.empty())
    throw std::runtime_error("it has no `mcpServers`, `servers` or `mcp_servers`; give a client's config");
  bool is_whole = true;
  for (const Entry& entry : entries) {
    try {
      fmt::print("  {}: {}", catalog::shown(entry.name(), 200), change(config, entry));
    } catch (const std::exception& error) {
      fmt::print(stderr, "callgate: {} is left as it was: {}\n", text::quote(entry.name()),
                 text::printable(error.what()));
      is_whole = false;
    }
    std::ignore = std::fflush(stdout);
  }
  if (config.text() == before || arguments.toggle("dry-run")) return is_whole;
  const std::string backup = desktop::WrapState(config::state_dir(arguments)).save(config, before);
  fmt::print("  Restart its client to apply this. The file as it was is {}\n", text::printable(backup));
  return is_whole;
}

int change_configs(const Arguments& arguments, const std::vector<std::string>& usual, const Change& change,
                   const std::function<void(const ClientConfig&)>& prepare = {}) {
  const auto paths = arguments.has("CONFIG") ? arguments.all("CONFIG") : usual;
  if (paths.empty())
    throw std::runtime_error("no MCP client's config was found for this user; give its file");
  bool is_whole = true;
  for (const std::string& path : paths) {
    try {
      if (prepare) prepare(ClientConfig(path));
      is_whole &= change_config(arguments, path, change);
    } catch (const std::exception& error) {
      print_error(error.what());
      is_whole = false;
    }
  }
  if (arguments.toggle("dry-run")) fmt::print("This was a dry run, so nothing has changed.\n");
  return is_whole ? kSuccess : kFailure;
}

/// A dry run shows this. A server's own arguments, variables and URL are left out, as they may hold secrets.
std::string show_launch(const json::Tree& entry) {
  // These are callgate's flags, `--` and the server's program.
  constexpr std::ptrdiff_t kMostShown = 8;
  const json::Tree& words = entry.at("args");
  json::Tree shown(words.begin(), words.begin() + std::min(kMostShown, words.end() - words.begin()));
  if (shown.size() < words.size()) shown.push_back("…");
  return fmt::format("    It would have {}\n",
                     json::dump({{"command", entry.at("command")}, {"args", shown}}));
}

/// npx runs a package from a cache that npm may empty, so `wrap` has clients start a copy at this path.
std::string lasting_path() {
  const auto home = os::home_folder();
  return home ? *home + "/.local/lib/callgate/callgate" : "";
}

std::string lasting_copy(const std::string& file, bool is_dry_run) {
  namespace fs = std::filesystem;
  const fs::path copy = lasting_path();
  if (copy.empty())
    throw std::runtime_error("there is no folder to keep callgate in; set HOME, or install it");
  if (is_dry_run) return copy;
  os::make_private_folder(copy.parent_path());
  const fs::path draft = copy.string() + ".new";
  fs::copy_file(file, draft, fs::copy_options::overwrite_existing);
  fs::rename(draft, copy);
  return copy;
}

/// A link on the PATH outlives an upgrade, where the file that it leads to may not.
std::string own_program(bool is_dry_run) {
  const std::string file = os::program_file();
  if (file.empty()) throw std::runtime_error("cannot find callgate's own file");
  if (text::contains(file, "/_npx/")) return lasting_copy(file, is_dry_run);
  const std::string found = os::find_program("callgate");
  std::error_code absent;
  return std::filesystem::equivalent(found, file, absent) ? os::absolute_path(found) : file;
}

class Wrapper {
 public:
  explicit Wrapper(const Arguments& arguments)
      : arguments_(arguments),
        paths_(config::read_protected_paths(arguments)),
        policies_(paths_.config_folder),
        program_(own_program(arguments.toggle("dry-run"))) {
    if (paths_.config_folder.empty())
      throw std::runtime_error("there is no folder for policies; set HOME or XDG_CONFIG_HOME");
  }

  /// Scans take long, and a running client writes to its config, so they are done before that is read for the
  /// change.
  void scan_all(const ClientConfig& config) {
    for (const Entry& entry : config.entries()) {
      if (needs_wrapping(entry)) scan(config, entry);
    }
  }

  std::string wrap(ClientConfig& config, const Entry& entry) {
    if (!needs_wrapping(entry))
      return desktop::runs_callgate(entry) ? "already guarded\n" : "disabled, and so not guarded\n";
    const catalog::Record& record = scan(config, entry).get();
    const auto choice = policies_.choose(record, desktop::Server::of(entry));
    const desktop::WrapState state(paths_.state);
    Entry inner = entry;
    std::optional original = config.text_of(entry);
    if (desktop::Guard::of(entry)) {
      inner.value = desktop::unwrapped(entry);
      original = state.original_of(*original);
    }
    const json::Tree value = desktop::wrapped(inner, {program_, choice.path, choice.name, paths_.state});
    ClientConfig changed = config;
    changed.change(entry, value);
    if (!arguments_.toggle("dry-run")) {
      policies_.write(choice);
      if (original) state.keep_original(changed.text_of(entry), *original);
    }
    config = std::move(changed);

    std::string report = fmt::format("guarded by {}{}\n{}", text::printable(choice.path),
                                     choice.draft.empty() ? ", which was there already" : "",
                                     describe_treatment(*choice.policy, record));
    for (const catalog::Finding& finding : record.findings) {
      if (finding.severity == catalog::Severity::critical)
        report += fmt::format("    Critical finding, {}: {}\n", finding.kind, finding.evidence);
    }
    return arguments_.toggle("dry-run") ? report + show_launch(value) : report;
  }

  [[nodiscard]] const std::string& program() const { return program_; }

 private:
  /// An entry is wrapped anew if its policy or program is gone, or if callgate has been installed since npx
  /// ran it.
  [[nodiscard]] bool needs_wrapping(const Entry& entry) const {
    if (const auto guard = desktop::Guard::of(entry))
      return !std::filesystem::exists(guard->policy) || os::find_program(guard->program).empty() ||
             (guard->program == lasting_path() && guard->program != program_);
    return !desktop::runs_callgate(entry) && !entry.is_disabled();
  }

  /// It holds the record, or why there is none.
  const std::shared_future<catalog::Record>& scan(const ClientConfig& config, const Entry& entry) {
    auto& found = scans_[json::dump({config.path(), entry.keys, entry.value})];
    if (found.valid()) return found;
    std::packaged_task<catalog::Record()> work([&] {
      Arguments scanning = arguments_;
      scanning.add("client-config", {{config.path()}, "CONFIG"});
      upstream::Settings settings = settings_for(arguments_, desktop::Server::of(entry));
      // The wrapped entry finds out the transport by itself, so the scan must too.
      settings.old_style = false;
      catalog::Record record = scan_live(scanning, std::move(settings), entry.name());
      catalog::examine(record);
      return record;
    });
    found = work.get_future();
    work();
    return found;
  }

  const Arguments& arguments_;
  std::map<std::string, std::shared_future<catalog::Record>> scans_;
  os::ProtectedPaths paths_;
  DraftedPolicies policies_;
  std::string program_;
};

int wrap(const Arguments& arguments) {
  log::set_level(log::Level::warn);
  const auto own = desktop::user_configs();
  // Scanning starts a config's commands, and a project's may have come with a stranger's repository.
  for (const std::string& path : desktop::project_configs()) {
    if (!arguments.has("CONFIG") && !text::is_among(path, own))
      fmt::print("This project's {} is not wrapped unless you name it.\n", text::printable(path));
  }
  Wrapper wrapper(arguments);
  const int status = change_configs(arguments, own, std::bind_front(&Wrapper::wrap, &wrapper),
                                    std::bind_front(&Wrapper::scan_all, &wrapper));
  if (status == kSuccess && !arguments.toggle("dry-run"))
    fmt::print(
        "A call that would send data somewhere new asks you first. To decide those, run `{} console`.\n",
        os::find_program("callgate").empty() || wrapper.program() == lasting_path()
            ? text::printable(wrapper.program())
            : "callgate");
  return status;
}

int unwrap(const Arguments& arguments) {
  const auto known = desktop::WrapState(config::state_dir(arguments)).known_configs();
  return change_configs(arguments, known, [](ClientConfig& config, const Entry& entry) -> std::string {
    const auto guard = desktop::Guard::of(entry);
    if (!guard) return "not wrapped\n";
    if (const auto original = desktop::WrapState(guard->state_dir).original_of(config.text_of(entry))) {
      config.replace(entry, *original);
    } else {
      config.change(entry, desktop::unwrapped(entry));
    }
    return fmt::format("unwrapped, and {} is kept\n", text::printable(guard->policy));
  });
}

FlagGroup wrap_flags() {
  return {"Options",
          {{"CONFIG", "", "Clients' config files [all of this user's]", Flag::Kind::positional, "", true},
           {"dry-run", "", "Show the change, and write nothing", Flag::Kind::toggle},
           {"state-dir", "DIR", "Where state and backups are kept [$XDG_STATE_HOME/callgate]"}}};
}

}  // namespace

Command wrap_command() {
  FlagGroup options = wrap_flags();
  options.flags.push_back({"timeout", "TIME", "The longest wait for a server's answers [30s]"});
  return {"wrap", "Guards the servers in MCP clients' configs, each by a drafted policy", {options}, wrap};
}

Command unwrap_command() {
  return {"unwrap", "Takes callgate out of those configs again", {wrap_flags()}, unwrap};
}

}  // namespace callgate::cli
