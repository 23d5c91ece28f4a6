#include "survey.h"

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "callgate/config/readers.h"
#include "options.h"

namespace callgate::cli {
namespace {

os::ProtectedPaths protected_paths(const Arguments& arguments) {
  os::ProtectedPaths paths = config::read_protected_paths(arguments);
  config::Files files;
  for (const std::string& path : {arguments.text("config"), arguments.text("output")}) {
    if (std::filesystem::is_directory(path)) paths.read_only.insert(std::filesystem::absolute(path));
    // If it is a policy, this also finds what it includes and pins.
    if (std::filesystem::is_regular_file(path)) files.load_policy(path);
  }
  // A client's config has the credentials of its other servers.
  if (arguments.has("client-config"))
    paths.hidden.insert(std::filesystem::absolute(arguments.text("client-config")));
  files.protect(paths);
  paths.reloaded.clear();
  return paths;
}

/// Gives the server the sign-in that `login` has made, and returns whether there is one.
bool add_sign_in(const Arguments& arguments, upstream::Settings& settings, os::BlockingPool& blocking_pool) {
  const auto bearer =
      config::read_bearer(arguments, {.state_dir = config::state_dir(arguments)}, settings, "");
  // There is no client to meet a challenge.
  settings.target.stops_challenges = true;
  if (bearer) settings.target.bearer = std::make_shared<oauth::Bearer>(*bearer, blocking_pool);
  return bearer && bearer->file.exists();
}

insight::Survey survey_live(const Arguments& arguments, upstream::Settings settings, insight::Depth depth) {
  net::Loop loop;
  Budget budget(4 * insight::Survey::kMaxSize);
  net::ChildSupervisor supervisor(loop,
                                  settings.is_command() ? protected_paths(arguments) : os::ProtectedPaths());
  upstream::Server server(loop, supervisor, std::move(settings), budget);
  server.dedicate([] {});
  auto found = insight::survey_server(loop, *server.connect(loop),
                                      arguments.duration("timeout", std::chrono::seconds(30)), depth);
  server.close();
  loop.run_until([&supervisor] { return supervisor.size() == 0; });
  return found;
}

/// Whether it lists its tools without whatever credential it was given.
std::optional<bool> answers_anybody(const Arguments& arguments, upstream::Settings settings) {
  settings.target.headers = {};
  settings.target.bearer.reset();
  settings.target.stops_challenges = false;
  settings.target.url.target = settings.target.url.path();
  try {
    survey_live(arguments, std::move(settings), insight::Depth::tools);
    return true;
  } catch (const insight::Unlisted& error) {
    return error.status == 401 || error.status == 403 ? std::optional(false) : std::nullopt;
  }
}

}  // namespace

FlagGroup survey_flags() {
  FlagGroup group = upstream_flags();
  group.flags.push_back({"from", "FILE", "In place of the server, a saved tools/list result"});
  group.flags.push_back({"timeout", "TIME", "The longest wait for the server's answers [30s]"});
  group.flags.push_back({"state-dir", "DIR", "Where `login` keeps its sign-ins [$XDG_STATE_HOME/callgate]"});
  return group;
}

std::optional<insight::Survey> survey(const Arguments& arguments) {
  // CALLGATE_UPSTREAM is for the proxy, and checking a file should not depend on the network unasked.
  const bool names_server = arguments.typed("upstream") || !arguments.command.empty();
  if (arguments.has("from")) {
    if (names_server) throw UsageError("--from stands in for the server; give one or the other");
    const std::string file = arguments.text("from");
    return insight::read_survey(file, os::read_file(file, insight::Survey::kMaxSize));
  }
  if (!names_server) return std::nullopt;
  os::BlockingPool blocking_pool;
  upstream::Settings settings = read_upstream(arguments);
  add_sign_in(arguments, settings, blocking_pool);
  return survey_live(arguments, std::move(settings), insight::Depth::tools);
}

catalog::Record scan_live(const Arguments& arguments, upstream::Settings settings, std::string label) {
  os::BlockingPool blocking_pool;
  const bool is_signed_in = add_sign_in(arguments, settings, blocking_pool);
  catalog::Record record =
      record_of(survey_live(arguments, settings, insight::Depth::everything), std::move(label));
  const Url& url = settings.target.url;
  record.locate(settings.is_command() ? nullptr : &url);
  if (settings.is_command()) return record;
  const Headers& headers = settings.target.headers;
  record.is_open = (!is_signed_in && headers.begin() == headers.end() && url.path() == url.target)
                       ? true
                       : answers_anybody(arguments, settings);
  return record;
}

upstream::Settings settings_for(const Arguments& arguments, const desktop::Server& server) {
  upstream::Settings settings{
      .launch = server.launch, .target = {.headers = server.headers}, .old_style = server.is_old_style};
  settings.launch.sandbox = config::read_sandbox(arguments, "");
  if (!server.url.empty()) config::read_target(arguments, server.url, settings.target);
  return settings;
}

}  // namespace callgate::cli
