#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/config/readers.h"
#include "callgate/document/fields.h"
#include "keys.h"
#include "sections.h"

namespace callgate::config {
namespace {

using document::Node;

/// Reads how one server is reached.
class UpstreamReader {
 public:
  UpstreamReader(const Values& own, const Config& config, ConfigReader& reader, upstream::Settings& settings)
      : own_(own), config_(config), reader_(reader), settings_(settings) {}

  void read_url(const Node& node) {
    refuse_keys({"env", "sandbox"}, "command");
    for (const document::Entry& header : entries("header")) read_header(header);
    const auto url = read(node, "url");
    if (!url) return;
    read_target(own_, url->sample("a"), settings_.target);
    if (!url->is_per_caller()) return;
    settings_.per_caller.url = url;
    const auto other = Url::parse(url->sample("b"));
    if (other && (!other->same_origin(settings_.target.url) || other->user != settings_.target.url.user ||
                  other->password != settings_.target.url.password))
      own_.complain("upstream",
                    "a caller cannot choose where its calls go; keep ${caller.…} to the URL's path or query");
  }

  void read_command(const Node& node) {
    refuse_keys({"header", "pass-header", "oauth.", "connect-timeout", "transport", "proxy",
                 "client-certificate", "client-key"},
                "url");
    if (node.is(Node::Kind::scalar) && text::contains(node.text, " "))
      own_.complain("command",
                    "no shell splits a command; write it as a list, such as [npx, -y, some-server]");
    std::vector<identity::Template> words;
    for (const Node* item : document::read_one_or_more(node, "command", reader_.report)) {
      words.push_back(read(*item, "a word of command").value_or(identity::Template()));
      settings_.launch.command.push_back(words.back().sample());
    }
    if (words.empty() || words.front().is_per_caller())
      own_.complain("command",
                    "command must start with a program that is the same for every caller; name one");
    if (std::ranges::any_of(words, &identity::Template::is_per_caller))
      settings_.per_caller.command = std::move(words);
    settings_.launch.folder = reader_.folder;
    read_environment();
    if (const Node* sandbox = own_.node("sandbox")) read_own_sandbox(*sandbox);
  }

  /// All that was read, for telling whether it has changed.
  std::string signature;

 private:
  std::optional<identity::Template> read(const Node& node, std::string_view what) {
    auto value = reader_.read_template(node, what);
    if (value && value->is_per_caller() && !config_.auth.tell_callers_apart())
      reader_.report.mistake(node.place,
                             "${caller.…} needs callers who can be told apart; add auth.grants or auth.jwt");
    if (value)
      signature += crypto::sha256(what) + crypto::sha256(value->sample()) +
                   crypto::sha256(value->is_per_caller() ? node.text : "");
    return value;
  }

  std::span<const document::Entry> entries(std::string_view name) {
    const Node* node = own_.node(name);
    if (node == nullptr) return {};
    if (!node->is(Node::Kind::map) && !node->is(Node::Kind::null))
      own_.complain(name, fmt::format("{} cannot be {}; give a map of names and values", own_.label(name),
                                      document::describe(*node)));
    return node->entries;
  }

  void refuse_keys(std::initializer_list<std::string_view> names, std::string_view kind) {
    for (const auto name : names) {
      if (own_.has(name))
        own_.complain(name, fmt::format("{} is for a server with a {}; remove it", own_.label(name), kind));
    }
  }

  /// Messages never quote a value, which may be a secret.
  void read_header(const document::Entry& header) {
    const std::string& name = header.key;
    if (!is_header_name(name) || (is_transport_header(name) && !text::iequals(name, "Host")) ||
        !header_names_.insert(text::lower(name)).second) {
      reader_.report.mistake(
          header.place,
          fmt::format("the header {} is repeated, malformed, or one that callgate manages; remove it",
                      text::quote(name)));
      return;
    }
    const auto value = read(*header.value, name);
    if (!value) return;
    if (!is_header_value(value->sample("a"))) {
      reader_.report.mistake(
          header.value->place,
          fmt::format("the value of {} holds a line break or control character; remove it", name));
    } else if (value->is_per_caller()) {
      settings_.per_caller.headers.emplace_back(name, *value);
    } else {
      settings_.target.headers.add(name, value->sample());
    }
    settings_.target.stops_challenges |=
        looks_like_credential(name) || text::contains(header.value->text, "${");
  }

  /// It is a map, or `on` or `off`.
  void read_own_sandbox(const Node& node) {
    Values values(reader_.report, node.place);
    if (node.is(Node::Kind::scalar)) {
      values.add("sandbox",
                 {.values = {node.text}, .label = "sandbox", .written = {node.text}, .place = node.place});
    } else {
      values = reader_.read(node, "`sandbox`", kSandboxKeys);
    }
    const os::Sandbox& sandbox = settings_.launch.sandbox = read_sandbox(values, reader_.folder);
    signature += fmt::format("{}{}{}", values.digest(), sandbox.read.has_value(), sandbox.write.has_value());
  }

  /// The daemon's environment holds every server's secrets, so a child gets only what programs expect.
  void read_environment() {
    auto variables = os::basic_environment();
    for (const auto& [name, place, node] : entries("env")) {
      if (name.empty() || text::contains(name, "=") || text::printable(name) != name)
        reader_.report.mistake(place,
                               fmt::format("{} cannot be a variable's name; rename it", text::quote(name)));
      const auto value = read(*node, name).value_or(identity::Template());
      variables[name] = value.sample();
      if (!value.is_per_caller()) continue;
      variables.erase(name);
      settings_.per_caller.environment.emplace_back(name, value);
    }
    auto& environment = settings_.launch.environment.emplace();
    for (const auto& [name, value] : variables) environment.push_back(fmt::format("{}={}", name, value));
  }

  const Values& own_;
  const Config& config_;
  ConfigReader& reader_;
  upstream::Settings& settings_;
  std::set<std::string> header_names_;
};

}  // namespace

bool fits_in_url(std::string_view name) {
  return !name.empty() && name.size() <= 64 && percent_encode(name) == name && !name.starts_with('.') &&
         !name.starts_with('-');
}

Server read_server(const document::Entry& entry, const Values& common, const Config& config,
                   ConfigReader& reader, std::vector<document::Diagnostic>& diagnostics) {
  constexpr std::size_t kUsualMostRequests = 8192;
  const std::string what = "the server " + text::quote(entry.key);
  const auto complain = [&](std::string_view problem) {
    reader.report.mistake(entry.place, fmt::format("{} {}", what, problem));
  };
  if (!fits_in_url(entry.key))
    complain("has a name that does not fit in a URL; use up to 64 letters, digits, `-`, `_` and `.`");
  Values own = reader.read(*entry.value, what, kServerKeys);
  if (const Given* shared = common.find("ca-file"); shared != nullptr && !own.has("ca-file"))
    own.add("ca-file", *shared);

  Server server{.route = entry.key, .gate = {.name = entry.key}};
  UpstreamReader upstream_reader(own, config, reader, server.upstream);
  if (own.has("upstream") == own.has("command")) {
    complain("needs a `url` or a `command`; give exactly one");
  } else if (own.has("upstream")) {
    upstream_reader.read_url(*own.node("upstream"));
  } else {
    upstream_reader.read_command(*own.node("command"));
  }
  server.upstream.old_style = own.choice("transport", {"http", "sse"}) == "sse";
  read_server_settings(own, common, config, server);
  if (own.has("oauth.") && server.upstream.target.url.is_http() && !server.bearer)
    own.complain(
        "oauth.",
        "oauth cannot go with an Authorization header, or with a URL that differs by caller; keep one");
  server.upstream.target.stops_challenges |= own.has("oauth.");
  server.accounts = read_accounts(own, config, server, reader);
  if (server.accounts) server.bearer.reset();

  server.access.roles = own.one_or_more("roles");
  if (own.has("roles")) server.roles_place = own.find("roles")->place;
  if (own.has("roles") && !config.auth.tell_callers_apart())
    own.complain("roles", "no caller can have a role; add auth.grants or auth.jwt");
  server.access.max_requests = own.number(
      "max-requests", common.node("servers")->entries.size() > 1 ? kUsualMostRequests : 0, 1, 1'000'000);

  if (!own.has("policy")) complain("has no policy, and nothing passes unjudged; add `policy: FILE`");
  if (!own.text("policy").empty()) {
    own.attempt("policy", [&] {
      auto loaded = reader.files.load_policy(own.text("policy"), own.toggle("shadow"));
      server.policy = std::move(loaded.policy);
      diagnostics.insert(diagnostics.end(), loaded.diagnostics.begin(), loaded.diagnostics.end());
    });
  }

  server.signature =
      fmt::format("{}{}{}{}", upstream_reader.signature, reader.files.watch(own.text("ca-file")),
                  server.upstream.target.stops_challenges, reader.folder);
  for (const auto* name :
       {"transport", "proxy", "connect-timeout", "max-message", "idle-timeout", "client-", "issuer", "scope"})
    server.signature += own.digest(name);
  if (own.has("client-certificate")) {
    const std::string key = own.text("client-key", own.text("client-certificate"));
    server.signature += reader.files.watch(own.text("client-certificate")) + reader.files.watch(key);
    reader.files.hide(key);
  }
  if (server.accounts) {
    const auto exchange = server.accounts->exchange.value_or(accounts::Exchange());
    server.signature += fmt::format("accounts {} {} {}{}", exchange.audience, exchange.resource,
                                    config.public_url, common.digest("state-key"));
  }
  return server;
}

}  // namespace callgate::config
