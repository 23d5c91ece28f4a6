#include "server_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate::cli {
namespace {

constexpr auto kNone = std::string_view::npos;

/// `https://user:password@host/path?key=…` without user and query, and `TOKEN=…` or `Authorization: …`
/// without the value.
std::string without_secret(std::string_view word) {
  const auto mark = word.find_first_of("=:");
  if (mark == kNone) return std::string(word);
  if (word.substr(mark).starts_with("://")) {
    auto rest = word.substr(mark + 3);
    rest = rest.substr(rest.rfind('@') + 1);
    return fmt::format("{}://{}", word.substr(0, mark), rest.substr(0, rest.find('?')));
  }
  const auto name = word.substr(0, mark + 1);
  return std::string(name) + (config::looks_like_credential(name) || word.size() > 4 * kKiB
                                  ? ""
                                  : without_secret(word.substr(mark + 1)));
}

std::vector<std::string> without_secrets(const std::vector<std::string>& command) {
  std::vector<std::string> kept;
  bool is_value = false;
  for (const std::string& word : command) {
    if (!is_value || word.starts_with('-')) kept.push_back(without_secret(word));
    is_value = word.starts_with('-') && !text::contains(word, "=") && config::looks_like_credential(word);
  }
  return kept;
}

/// The program, or the package or script that it launches.
std::string short_name(const std::vector<std::string>& command) {
  constexpr std::array<std::string_view, 7> kLaunchers{"npx",  "bunx",   "uvx",    "node",
                                                       "deno", "python", "python3"};
  constexpr std::size_t kLongest = 40;
  const auto base = [](std::string_view word) { return word.substr(word.rfind('/') + 1); };
  auto name = base(command.front());
  const auto launched = std::find_if(command.begin() + 1, command.end(), [](const std::string& word) {
    return word != "-y" && word != "--yes" && word != "-m";
  });
  if (launched != command.end() && !launched->starts_with('-') && text::is_among(name, kLaunchers))
    name = base(*launched);
  const std::string lowered = text::lower(name.substr(0, kLongest));
  return lowered.substr(0, lowered.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_"));
}

}  // namespace

std::string derive_name(const upstream::Settings& server, const std::string& policy_path) {
  const Url& url = server.target.url;
  const auto command = without_secrets(server.launch.command);
  std::string identity = command.empty() ? url.origin() + std::string(url.path()) : "";
  for (const std::string& word : command) identity += word + '\0';
  const auto hash = crypto::sha256(identity + "\n" + os::absolute_path(policy_path));
  const std::string shown = command.empty() ? url.host : short_name(command);
  return fmt::format("{}-{}", shown.empty() ? "command" : shown, crypto::to_hex(hash.substr(0, 5)));
}

}  // namespace callgate::cli
