#include "options.h"

#include <fstream>

#include "callgate/base/calendar.h"
#include "callgate/os/files.h"
#include "callgate/os/secrets.h"

namespace callgate::cli {
namespace {

/// Messages never quote a value, which may be a secret.
void add_header(upstream::Target& target, std::string_view given) {
  const auto colon = given.find(':');
  const auto name = text::trim(given.substr(0, colon));
  if (colon == std::string_view::npos || !is_header_name(name))
    throw UsageError(
        "a --header is not of the form \"Name: value\"; put it in quotes, with a colon after the name");
  if (config::is_transport_header(name) && !text::iequals(name, "Host"))
    throw UsageError(fmt::format("--header cannot set {}, which callgate manages; leave it out", name));
  const std::string value = os::expand_secrets(text::trim(given.substr(colon + 1)));
  if (!is_header_value(value))
    throw UsageError(
        fmt::format("the value of --header {} holds a line break or control character; remove it", name));
  target.headers.add(name, value);
  target.stops_challenges |= config::looks_like_credential(name) || text::contains(given, "${");
}

std::string read_instant(const Arguments& arguments, std::string_view flag, std::string_view fallback) {
  if (!arguments.has(flag)) return std::string(fallback);
  const auto time = parse_moment(arguments.text(flag));
  if (!time) arguments.refuse(flag, "a time such as 2026-01-05T09:30:00Z, or how long ago, such as 2h");
  return format_instant(time.value_or(Time()));
}

}  // namespace

std::string policy_path(const Arguments& arguments) {
  if (const auto path = os::environment("CALLGATE_POLICY"); path && !arguments.has("config")) return *path;
  return arguments.required("config", "a policy is needed; give -c POLICY");
}

config::PolicyPtr load_policy(const Arguments& arguments) {
  config::Files files;
  return config::load_policy_or_throw(policy_path(arguments), files);
}

FlagGroup egress_flags() {
  return {"The way to the server",
          {{"proxy", "URL",
            "A forward proxy, or none; expands ${NAME} and ${file:PATH} [HTTPS_PROXY or HTTP_PROXY]"},
           {"client-certificate", "FILE", "Offered to a server that wants one, in PEM"},
           {"client-key", "FILE", "Its key [in the certificate's file]"}}};
}

FlagGroup upstream_flags() {
  FlagGroup group{"The server",
                  {{"upstream", "URL", "The MCP server, over HTTP or HTTPS"},
                   {"header", "\"NAME: VALUE\"",
                    "Sent upstream; expands ${NAME} and ${file:PATH}; repeatable", Flag::Kind::repeated},
                   kCaFileFlag,
                   {"connect-timeout", "TIME", "The longest wait for a connection [10s]"}}};
  std::ranges::copy(egress_flags().flags, std::back_inserter(group.flags));
  return group;
}

FlagGroup sandbox_flags() {
  return {
      "A command's sandbox",
      {{"sandbox", "on|off", "Keep it from callgate's files, secrets and process [on]"},
       {"sandbox-read", "PATH", "It may read only these and the system's; repeatable", Flag::Kind::repeated},
       {"sandbox-write", "PATH", "It may change only these; repeatable", Flag::Kind::repeated},
       {"sandbox-network", "true|false", "Whether it may use the network [true]"}}};
}

upstream::Settings read_upstream(const Arguments& arguments) {
  if (!arguments.command.empty()) {
    if (arguments.typed("upstream")) throw UsageError("a command and --upstream are both given; keep one");
    if (arguments.typed("header"))
      throw UsageError("--header is for a URL; give a command its credentials in the environment");
    for (const Flag& flag : egress_flags().flags) {
      if (arguments.typed(flag.name))
        throw UsageError(fmt::format("--{} is for a URL; leave it out", flag.name));
    }
    return {.launch = {.command = arguments.command, .sandbox = config::read_sandbox(arguments, "")}};
  }
  for (const Flag& flag : sandbox_flags().flags) {
    if (arguments.typed(flag.name))
      throw UsageError(fmt::format("--{} is for a server that callgate starts; leave it out", flag.name));
  }
  const std::string url =
      arguments.required("upstream", "a server is needed; give its command after --, or --upstream URL");
  upstream::Settings settings;
  for (const std::string& given : arguments.all("header")) add_header(settings.target, given);
  config::read_target(arguments, url, settings.target);
  return settings;
}

void write_text(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) os::fail("cannot write " + path);
}

std::string read_note(const Arguments& arguments) {
  std::string note = arguments.text("note");
  if (note.size() > kLongestNote)
    throw UsageError(fmt::format("--note is longer than {} bytes; shorten it", kLongestNote));
  return note;
}

std::string read_since(const Arguments& arguments) {
  return read_instant(arguments, "since", "");
}

std::string read_until(const Arguments& arguments) {
  return read_instant(arguments, "until", "9999");
}

}  // namespace callgate::cli
