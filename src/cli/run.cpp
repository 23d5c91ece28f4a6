#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "callgate/admin/unconfirmed.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "installed.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

void declare(CLI::App& app, const Command& command) {
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      const std::string names = flag.all_names();
      CLI::Option* option = flag.kind == Flag::Kind::toggle
                                ? app.add_flag(names)
                                : app.add_option(names)->type_name(flag.placeholder);
      if (flag.kind == Flag::Kind::repeated) option->take_all();
      if (flag.kind == Flag::Kind::positional && flag.is_list)
        option->expected(0, -1)->allow_extra_args()->take_all();
      option->description(flag.help)->group(group.title);
    }
  }
}

using config::variable_for;

/// A flag's values from the environment, where a repeatable one has a value on each line.
std::vector<std::string> from_environment(const Flag& flag) {
  const std::string value = os::environment(variable_for(flag.name)).value_or("");
  // Kubernetes sets CALLGATE_PORT=tcp://… in every pod beside a service named callgate.
  if (value.empty() || (flag.name == "port" && value.starts_with("tcp://"))) return {};
  if (flag.kind != Flag::Kind::repeated) return {value};
  std::vector<std::string> values;
  for (const auto line : text::split(value, '\n')) {
    if (!text::trim(line).empty()) values.emplace_back(text::trim(line));
  }
  return values;
}

Arguments collect(const CLI::App& app, const Command& command) {
  Arguments arguments;
  arguments.command_name = command.name;
  for (const Flag& flag : command.flags()) {
    const bool positional = flag.kind == Flag::Kind::positional;
    const CLI::Option* option = app.get_option(positional ? flag.name : "--" + flag.name);
    if (option->count() > 1 && flag.kind == Flag::Kind::single) {
      throw UsageError(fmt::format("--{} is given more than once; keep one", flag.name));
    }
    if (option->count() > 0) {
      arguments.add(flag.name, {option->results(), positional ? flag.name : "--" + flag.name});
    } else if (auto values = from_environment(flag); !positional && !values.empty()) {
      arguments.add(flag.name, {std::move(values), variable_for(flag.name), false});
    }
  }
  return arguments;
}

[[noreturn]] void refuse_word(std::string_view word, const Command& command,
                              const std::vector<Command>& commands) {
  std::vector<std::string> known;
  known.reserve(commands.size());
  for (const Command& other : commands) known.push_back(other.name);
  for (const Flag& flag : command.flags()) known.push_back("--" + flag.name);
  // What follows `=` may be a secret.
  word = word.substr(0, word.find('='));
  const char* hint =
      command.runs_servers && !word.starts_with('-') ? "; put -- before a server's command" : "";
  if (command.name == "serve" && word.starts_with('-'))
    hint = "; `serve` takes its settings from its config file";
  const auto near = text::nearest(word, std::vector<std::string_view>(known.begin(), known.end()));
  throw UsageError(fmt::format("{} is not expected here{}", text::quote(word),
                               near ? fmt::format("; did you mean {}?", *near) : hint));
}

std::string footer(const Command& command, const std::vector<Command>& commands) {
  std::string text =
      "Each option can also be set in the environment, where --some-option is CALLGATE_SOME_OPTION.";
  if (!command.name.empty()) return text;
  text += "\nCALLGATE_TOKEN or CALLGATE_TOKEN_FILE makes HTTP clients present that bearer token.\n";
  for (const Command& other : commands) {
    if (!other.name.empty()) text += fmt::format("\ncallgate {:<12} {}", other.name, other.summary);
  }
  return text;
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  auto command = std::ranges::find(commands, words.empty() ? "" : words.front(), &Command::name);
  if (command == commands.end()) command = commands.begin();
  if (!command->name.empty()) words.erase(words.begin());
  const auto dashes = command->runs_servers ? std::ranges::find(words, "--") : words.end();

  CLI::App app(command->summary, command->name.empty() ? "callgate" : "callgate " + command->name);
  app.set_version_flag("--version", "callgate " CALLGATE_VERSION);
  app.allow_extras()->footer(footer(*command, commands))->get_formatter()->column_width(34);
  declare(app, *command);
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), words.rend()));
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") refuse_word(extra, *command, commands);
  }
  Arguments arguments = collect(app, *command);
  if (dashes != words.end()) arguments.command.assign(dashes + 1, words.end());
  if (!command->finds_state_itself && app.get_option_no_throw("--server-config") != nullptr)
    find_state(arguments);
  try {
    return command->run(arguments);
  } catch (const store::Unavailable& failure) {
    const auto record = admin::unconfirmed_record(failure, os::who_runs_this());
    if (!record) throw;
    record_act(arguments, *record);
    throw std::runtime_error(fmt::format("{}; this may or may not be done", failure.what()));
  }
}

}  // namespace

std::string Flag::all_names() const {
  return kind == Kind::positional ? name : aliases + (aliases.empty() ? "--" : ",--") + name;
}

std::vector<Flag> Command::flags() const {
  std::vector<Flag> all;
  for (const FlagGroup& group : groups) all.insert(all.end(), group.flags.begin(), group.flags.end());
  return all;
}

std::vector<Command> all_commands() {
  return {guard_command(),    wrap_command(),        unwrap_command(), console_command(), serve_command(),
          validate_command(), check_command(),       test_command(),   diff_command(),    access_command(),
          scan_command(),     pin_command(),         learn_command(),  replay_command(),  approvals_command(),
          grants_command(),   connections_command(), login_command(),  logout_command(),  pause_command(),
          resume_command(),   status_command(),      reset_command(),  audit_command(),   reload_command(),
          health_command(),   completions_command(), manual_command()};
}

int run(std::vector<std::string> words) {
  // A peer that has gone, or a file at its limit, is an error to handle, not a reason to die.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  os::fill_standard_streams();
  os::keep_some_freed_memory();
  try {
    return dispatch(std::move(words));
  } catch (const UsageError& error) {
    fmt::print(stderr, "callgate: {}\nSee callgate --help.\n", text::printable(error.what()));
    return kWrongUsage;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kFailure;
  }
}

}  // namespace callgate::cli
