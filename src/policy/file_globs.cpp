#include "callgate/policy/file_globs.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <array>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/pattern.h"

namespace callgate::policy {
namespace {

using Segments = std::vector<std::string_view>;

Segments resolve(std::string_view path) {
  Segments kept;
  for (const auto segment : text::split(path, '/')) {
    if (segment.empty() || segment == ".") continue;
    if (segment == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (segment != ".." || !path.starts_with('/')) {
      kept.push_back(segment);
    }
  }
  return kept;
}

/// Only the latest `**` need ever take more, so the work is at most the product of the two lengths.
bool covers(const std::vector<std::string>& glob, const Segments& path) {
  std::size_t at = 0;
  std::size_t after_stars = 0;
  std::size_t stars_took = 0;
  for (std::size_t next = 0; next < path.size();) {
    if (at < glob.size() && glob[at] == "**") {
      after_stars = ++at;
      stars_took = next;
    } else if (at < glob.size() && matches(glob[at], path[next])) {
      ++at;
      ++next;
    } else if (after_stars > 0) {
      at = after_stars;
      next = ++stars_took;
    } else {
      return false;
    }
  }
  while (at < glob.size() && glob[at] == "**") ++at;
  return at == glob.size();
}

}  // namespace

std::vector<std::string> pattern_aliases(std::string_view pattern, const FollowLinks& follow) {
  if (!follow || !pattern.starts_with('/')) return {};
  const auto star = pattern.find('*');
  const auto fixed = star == std::string_view::npos ? pattern : pattern.substr(0, pattern.rfind('/', star));
  auto aliases = follow(fixed).value_or(std::vector<std::string>());
  for (std::string& alias : aliases) alias += pattern.substr(fixed.size());
  return aliases;
}

std::string_view FileGlobs::add(std::string_view glob, const FollowLinks& follow) {
  if (!glob.starts_with('/') && !glob.starts_with("**/"))
    return "start it with / or **/, or name the set `secrets` or `startup`";
  if (text::contains(glob, "\\")) return "separate its folders with /";
  Glob made{.absolute = glob.starts_with('/')};
  for (const auto segment : text::split(glob, '/')) {
    if (segment == "..") return "write it without ..";
    if (segment != "**" && text::contains(segment, "**"))
      return "** stands for whole folders, as in /a/**/*.txt";
    if (segment.empty() || segment == ".") continue;
    made.segments.emplace_back(segment);
    made.folded.push_back(text::fold_case(segment));
  }
  globs_.push_back(std::move(made));
  for (const std::string& alias : pattern_aliases(glob, follow)) {
    if (add(alias).empty()) globs_.back().is_alias = true;
  }
  return {};
}

bool FileGlobs::add_set(std::string_view name) {
  constexpr std::string_view kSecrets =
      ".env .env.* *.env .envrc .ssh/** .gnupg/** id_rsa* id_dsa* id_ecdsa* id_ed25519* *.key *.pem "
      "*.p12 *.pfx *.jks *.keystore *.ppk *.kdbx .aws/** .azure/** .config/gcloud/** .kube/** "
      ".docker/config.json .config/gh/hosts.yml .netrc .npmrc .pypirc .pgpass .git-credentials "
      ".vault-token credentials.json *service-account*.json *service_account*.json *.tfstate "
      ".local/share/keyrings/** etc/shadow proc/*/environ .claude.json .claude/.credentials.json "
      "claude_desktop_config.json mcp_config.json .codex/auth.json .codex/config.toml .gemini/*.json";
  // What is written to these is run later, by a shell, git, the system or an agent's client.
  constexpr std::string_view kStartup =
      ".git .git/** .husky/** .github/workflows/** .gitconfig .config/git/** .bashrc .bash_profile "
      ".bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .config/fish/** "
      ".config/autostart/** .config/systemd/** .config/environment.d/** .local/bin/** "
      "Library/LaunchAgents/** etc/cron*/** var/spool/cron/** etc/systemd/** etc/profile.d/** "
      ".vscode/tasks.json .vscode/settings.json mcp.json .mcp.json .claude/settings*.json";
  const bool is_of_secrets = text::iequals(name, "secrets");
  if (!is_of_secrets && !text::iequals(name, "startup")) return false;
  for (const auto ending : text::split(is_of_secrets ? kSecrets : kStartup, ' ')) {
    add("**/" + std::string(ending));
    globs_.back().is_of_set = true;
    globs_.back().is_of_secrets = is_of_secrets;
  }
  return true;
}

Truth FileGlobs::match(std::string_view path, bool ignore_case, const FollowLinks& follow) const {
  const Truth as_written = match_text(path, ignore_case, false);
  if (!follow || as_written.doubtful()) return as_written;
  auto names = follow(path);
  if (!names) return Truth::doubt("has links that cannot be followed");
  names->emplace_back(path);
  for (const std::string& name : *names) {
    const Truth there = match_text(name, ignore_case, true);
    if (there.doubtful() || there.yes() != as_written.yes())
      return Truth::doubt("is linked to another place");
  }
  return as_written;
}

Truth FileGlobs::match_text(std::string_view path, bool ignore_case, bool with_aliases) const {
  if (path.size() > kLongestPath) return Truth::doubt("is too long for a file path");
  if (path.find_first_of(std::string_view("\\\0", 2)) != std::string_view::npos) {
    return Truth::doubt("holds a backslash or a NUL");
  }
  const std::string folded_path = text::fold_case(path);
  const Segments exact = resolve(path);
  const Segments folded = resolve(folded_path);
  // Some servers strip these from a path.
  const auto bare = boost::trim_copy_if(folded_path, boost::is_any_of("\"' \t\r\n"));
  const bool is_harmless = std::ranges::any_of(
      std::array{".example", ".sample", ".template", ".dist", ".pub", "cert.pem", "chain.pem"},
      [&](const char* ending) { return !folded.empty() && folded.back().ends_with(ending); });
  Truth any = false;
  for (const Glob& glob : globs_) {
    if (glob.is_of_secrets && is_harmless) continue;
    if (glob.is_of_set && bare != folded_path) any = any | Truth::doubt("has quotes or spaces around it");
    if (glob.is_alias && !with_aliases) continue;
    if (glob.absolute && !path.starts_with('/')) {
      any = any | Truth::doubt("is a relative path");
    } else if (covers(glob.folded, folded)) {
      if (ignore_case || covers(glob.segments, exact)) return true;
      any = Truth::doubt("matches only if letter case is ignored");
    }
  }
  return any;
}

}  // namespace callgate::policy
