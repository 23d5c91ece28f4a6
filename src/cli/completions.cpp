#include <algorithm>
#include <ranges>

#include "callgate/base/text.h"
#include "commands.h"

/// Shell completions, from the tables that the commands are parsed by.
namespace callgate::cli {
namespace {

/// The choices in a placeholder such as `closed|open`, with spaces between.
std::string choices_of(const Flag& flag) {
  std::vector<std::string> words;
  for (const auto word : text::split(flag.placeholder, '|')) {
    if (!word.empty() && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos)
      words.emplace_back(word);
  }
  return text::join(words, " ");
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags{{"help", "", "Show the options", Flag::Kind::toggle},
                          {"version", "", "Show the version", Flag::Kind::toggle}};
  std::ranges::copy(command.flags(), std::back_inserter(flags));
  return flags;
}

/// A function that sets `flags` and `choices` to what may come next, in the language that bash and zsh share.
void print_offers(const std::vector<Command>& commands) {
  fmt::print("_callgate_offers() {{ # SUBCOMMAND PREVIOUS_WORD\n  case $1 in\n");
  std::string names;
  for (const Command& command : commands | std::views::reverse) {
    std::string flags;
    std::string cases = command.name.empty() ? fmt::format(" *callgate) choices='{}';;", names) : "";
    for (const Flag& flag : flags_of(command)) {
      const bool is_positional = flag.kind == Flag::Kind::positional;
      if (!is_positional) flags += " --" + flag.name;
      if (!choices_of(flag).empty())
        cases += fmt::format(" {}) choices='{}';;", is_positional ? command.name : "--" + flag.name,
                             choices_of(flag));
    }
    fmt::print("    {}) flags='{}'; case $2 in{} *) choices=;; esac;;\n",
               command.name.empty() ? "*" : command.name, flags, cases);
    names += " " + command.name;
  }
  fmt::print("  esac\n}}\n");
}

void print_for_bash(const std::vector<Command>& commands) {
  print_offers(commands);
  fmt::print("{}", R"sh(_callgate() {
  local flags choices
  _callgate_offers "${COMP_WORDS[1]}" "$3"
  [[ $2 == -* ]] && choices=$flags
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}
complete -o default -F _callgate callgate
)sh");
}

void print_for_zsh(const std::vector<Command>& commands) {
  fmt::print("#compdef callgate\n");
  print_offers(commands);
  fmt::print("{}", R"sh(local flags choices
_callgate_offers "$words[2]" "$words[CURRENT-1]"
[[ $PREFIX == -* ]] && choices=$flags
compadd -- ${=choices} || _files
)sh");
}

std::string fish_quoted(std::string_view words) {
  std::string out = "'";
  for (const char c : words) out += c == '\'' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return out + "'";
}

std::string fish_names(const Flag& flag) {
  std::string names = " -l " + flag.name;
  for (const auto alias : text::split(flag.aliases, ',')) {
    if (!alias.empty())
      names += alias.starts_with("--") ? fmt::format(" -l {}", alias.substr(2))
                                       : fmt::format(" -s {}", alias.substr(1));
  }
  return names;
}

void print_for_fish(const std::vector<Command>& commands) {
  std::string names;
  for (const Command& command : commands | std::views::reverse) {
    const std::string when = command.name.empty() ? "not __fish_seen_subcommand_from" + names
                                                  : "__fish_seen_subcommand_from " + command.name;
    if (!command.name.empty())
      fmt::print("complete -c callgate -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                 fish_quoted(command.summary));
    for (const Flag& flag : flags_of(command)) {
      const bool is_positional = flag.kind == Flag::Kind::positional;
      const std::string choices = choices_of(flag);
      if (is_positional && choices.empty()) continue;
      fmt::print("complete -c callgate -n '{}'{}{}{} -d {}\n", when, is_positional ? "" : fish_names(flag),
                 is_positional || flag.kind == Flag::Kind::toggle ? "" : " -r",
                 choices.empty() ? "" : " -f -a " + fish_quoted(choices), fish_quoted(flag.help));
    }
    names += " " + command.name;
  }
}

int completions(const Arguments& arguments) {
  const std::string shell = arguments.choice("SHELL", {"bash", "zsh", "fish"});
  if (shell.empty()) throw UsageError("say for which shell: bash, zsh or fish");
  if (shell == "bash") print_for_bash(all_commands());
  if (shell == "zsh") print_for_zsh(all_commands());
  if (shell == "fish") print_for_fish(all_commands());
  return kSuccess;
}

}  // namespace

Command completions_command() {
  return {"completions",
          "Prints a shell's completions",
          {{"Options", {{"SHELL", "bash|zsh|fish", "The shell", Flag::Kind::positional}}}},
          completions};
}

}  // namespace callgate::cli
