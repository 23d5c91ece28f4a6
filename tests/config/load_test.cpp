#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "callgate/config/readers.h"
#include "support/scratch_folder.h"

namespace callgate::config {
namespace {

using namespace std::chrono_literals;

constexpr const char* kOneServer = "servers: {a: {url: 'http://127.0.0.1:9/mcp', policy: p.yaml}}\n";

class ServeConfig : public ::testing::Test {
 protected:
  ServeConfig() { write("p.yaml", "default: allow\n"); }
  ~ServeConfig() override {
    for (const char* name : variables_) unsetenv(name);
  }

  void set(const char* name, const char* value) { setenv(variables_.emplace_back(name), value, 1); }
  std::string path(const std::string& name) const { return folder_.path + "/" + name; }
  void write(const std::string& name, const std::string& text) const { std::ofstream(path(name)) << text; }
  Loaded attempt(const std::string& text) const {
    write("callgate.yaml", text);
    Files files;
    return load(path("callgate.yaml"), files);
  }
  Config read(const std::string& top, const std::string& servers = kOneServer) const {
    const Loaded loaded = attempt(top + "\n" + servers);
    if (!loaded.config) throw std::runtime_error(loaded.diagnostics.front().to_string());
    return *loaded.config;
  }
  /// Each as `line:column message`, on a line of its own.
  std::string mistakes(const std::string& text) const {
    const Loaded loaded = attempt(text);
    EXPECT_FALSE(loaded.config) << text;
    std::string all;
    for (const auto& each : loaded.diagnostics)
      all += fmt::format("{}:{} {}\n", each.place.line, each.place.column, each.message);
    return all;
  }

 private:
  testing::ScratchFolder folder_;
  std::vector<const char*> variables_;
};

std::string place_of(const Endpoint& endpoint) {
  return fmt::format("{} {}", endpoint.address().host(), endpoint.address().port());
}

TEST_F(ServeConfig, HasTheDocumentedDefaults) {
  const Config config = read("");
  EXPECT_EQ(place_of(*config.listener), "127.0.0.1 8080");
  EXPECT_FALSE(config.admin);
  EXPECT_EQ(config.limits.max_head, 64 * kKiB);
  EXPECT_EQ(config.limits.max_body, 16 * kMiB);
  EXPECT_EQ(config.limits.max_connections, 16384);
  EXPECT_EQ(config.limits.header_timeout, 10s);
  EXPECT_EQ(config.limits.client_timeout, 75s);
  EXPECT_EQ(config.max_buffered, 512 * kMiB);
  EXPECT_EQ(config.drain_timeout, 8s);
  const Server& server = config.servers.at(0);
  EXPECT_EQ(server.gate.timeout, 5min);
  EXPECT_EQ(server.upstream.target.destination.connect_timeout, 10s);
  EXPECT_EQ(server.upstream.max_message, 64 * kMiB);
  EXPECT_EQ(server.upstream.max_sessions, 64);
  EXPECT_EQ(server.upstream.idle_timeout, 30min);
}

TEST_F(ServeConfig, GivesEachServerItsOwnSettings) {
  set("SERVE_SECRET", "for another server");
  const Config config = read("", R"(servers:
  a: {url: "http://127.0.0.1:9/mcp", policy: p.yaml, timeout: 1h30m, transport: sse, max_requests: 5}
  b: {command: [files, /srv], env: {MODE: safe}, policy: p.yaml})");
  const Server& a = config.servers.at(0);
  EXPECT_EQ(a.gate.timeout, 90min);
  EXPECT_TRUE(a.upstream.old_style);
  EXPECT_EQ(a.access.max_requests, 5);
  const Server& b = config.servers.at(1);
  EXPECT_EQ(b.route, "b");
  EXPECT_EQ(b.access.max_requests, 8192);
  EXPECT_EQ(text::join(b.upstream.launch.command, "|"), "files|/srv");
  EXPECT_EQ(b.upstream.launch.folder + "/", path(""));
  EXPECT_TRUE(text::is_among("MODE=safe", *b.upstream.launch.environment));
  EXPECT_FALSE(text::is_among("SERVE_SECRET=for another server", *b.upstream.launch.environment));
}

TEST_F(ServeConfig, HeedsSomeVariablesWhereTheFileIsSilent) {
  set("CALLGATE_LISTEN", "127.0.0.1:7001");
  set("CALLGATE_TOKEN", "from-variable");
  set("CALLGATE_MAX_BODY", "1MiB");
  const Config silent = read("");
  EXPECT_EQ(place_of(*silent.listener), "127.0.0.1 7001");
  EXPECT_TRUE(silent.auth.token.value().matches("from-variable"));
  EXPECT_EQ(silent.limits.max_body, 16 * kMiB);
  const Config spoken = read("listen: 127.0.0.1:7002\nauth: {token: from-file}");
  EXPECT_EQ(place_of(*spoken.listener), "127.0.0.1 7002");
  EXPECT_TRUE(spoken.auth.token.value().matches("from-file"));
}

TEST_F(ServeConfig, LendsItsStateBelowFlagsAndAboveVariablesWithoutOtherSecrets) {
  write("callgate.yaml",
        std::string("state: {dir: kept, prefix: file}\nauth: {token: '${SERVE_UNSET}'}\n") + kOneServer);
  Values values;
  values.add("state-prefix", {.values = {"flag"}});
  values.add("state-dir", {.values = {"/variable"}, .typed = false});
  borrow_settings(path("callgate.yaml"), "", values);
  EXPECT_EQ(values.text("state-prefix"), "flag");
  EXPECT_EQ(values.text("state-dir"), path("kept"));
}

TEST_F(ServeConfig, FillsInSecretsButNotInTheNotifyCommand) {
  set("SERVE_SECRET", "one");
  write("key", "two\n");
  const Config config = read("approvals: {notify: 'echo ${SERVE_SECRET}'}", R"(servers:
  a: {url: "http://127.0.0.1:9", policy: p.yaml, headers: {X-Key: "${SERVE_SECRET} ${file:key} $${three}"}})");
  EXPECT_EQ(config.servers.at(0).upstream.target.headers.find("X-Key"), "one two ${three}");
  EXPECT_EQ(config.notifiers.command, "echo ${SERVE_SECRET}");
}

TEST_F(ServeConfig, RefusesAMissingSecretAndQuotesNone) {
  set("SERVE_EMPTY", "");
  write("empty", "\n");
  for (const char* reference : {"SERVE_UNSET", "SERVE_EMPTY", "file:absent", "file:empty"}) {
    const auto found = mistakes(fmt::format("auth: {{token: 'x${{{}}}'}}\n{}", reference, kOneServer));
    EXPECT_TRUE(found.starts_with("1:15 ")) << found;
  }
  set("SERVE_SECRET", "hunter2");
  EXPECT_EQ(mistakes(std::string("threads: ${SERVE_SECRET}\n") + kOneServer),
            "1:10 threads cannot be \"${SERVE_SECRET}\"; give a whole number from 1 to 256\n");
}

TEST_F(ServeConfig, KeepsWhatDependsOnTheCallerForLater) {
  write("ann.key", "hers\n");
  const Config config = read("auth: {grants: true}", R"(servers:
  a: {url: "http://127.0.0.1:9/${caller.name}", headers: {X-Key: "${file:${caller.name}.key}"}, policy: p.yaml})");
  using Use = identity::Template::Use;
  const upstream::Settings& reach = config.servers.at(0).upstream;
  const identity::Caller ann{.name = "ann"};
  EXPECT_EQ(reach.per_caller.url.value().fill(ann, Use::url), "http://127.0.0.1:9/ann");
  EXPECT_EQ(reach.per_caller.headers.at(0).second.fill(ann, Use::header), "hers");
  EXPECT_FALSE(reach.target.headers.find("X-Key"));
}

TEST_F(ServeConfig, ReportsEveryMistakeAtItsPlaceWithARemedy) {
  const auto found = mistakes(R"(treads: 2
limits: {max_body: 4GiB}
servers:
  a: {command: files /srv, policy: p.yaml}
  b: {policy: p.yaml}
  c: {command: [files]}
  d: {command: [files, "${caller.name}"], policy: p.yaml}
  e: {url: "http://${caller.name}.test/mcp", policy: p.yaml}
  f/g: {command: [files], policy: p.yaml})");
  const auto says = [&found](std::string_view place, std::string_view remedy) {
    const auto lines = text::split(found, '\n');
    return std::any_of(lines.begin(), lines.end(),
                       [&](auto line) { return line.starts_with(place) && text::contains(line, remedy); });
  };
  EXPECT_TRUE(says("1:1 ", "threads")) << found;
  EXPECT_TRUE(says("2:20 ", "a size under 4 GiB")) << found;
  EXPECT_TRUE(says("4:16 ", "write it as a list")) << found;
  EXPECT_TRUE(says("5:3 ", "a `url` or a `command`")) << found;
  EXPECT_TRUE(says("6:3 ", "add `policy: FILE`")) << found;
  EXPECT_TRUE(says("7:24 ", "add auth.grants or auth.jwt")) << found;
  EXPECT_TRUE(says("8:12 ", "to the URL's path or query")) << found;
  EXPECT_TRUE(says("9:3 ", "use up to 64 letters")) << found;
}

TEST_F(ServeConfig, ReadsListenAddresses) {
  EXPECT_EQ(place_of(*read("listen: 127.0.0.2:0").listener), "127.0.0.2 0");
  EXPECT_EQ(place_of(*read("listen: '[::1]:81'").listener), "::1 81");
  EXPECT_EQ(place_of(*read("listen: ':82'\nallow_anonymous: true").listener), "0.0.0.0 82");
  EXPECT_EQ(place_of(*read("listen: ':83'\nauth: {grants: true}").listener), "0.0.0.0 83");
  EXPECT_TRUE(text::contains(mistakes(std::string("listen: ':84'\n") + kOneServer), "add `auth`"));
  for (const char* wrong : {"127.0.0.1", "127.0.0.1:65536", "http://127.0.0.1:80"})
    EXPECT_TRUE(text::contains(mistakes(fmt::format("listen: {}\n{}", wrong, kOneServer)), "give HOST:PORT"));
}

TEST_F(ServeConfig, KnowsWhatOnlyARestartCanChange) {
  const auto fixed = read("").fixed;
  for (const char* change :
       {"listen: 127.0.0.1:81", "admin: {token: a-token-for-the-console}", "threads: 99",
        "audit: {keep_days: 3}", "state: {dir: other}", "state: {prefix: other}", "state: {timeout: 9s}",
        "limits: {max_body: 1MiB}", "limits: {max_buffered: 1GiB}"})
    EXPECT_NE(read(change).fixed, fixed) << change;
  for (const char* change : {"listen: 127.0.0.1:8080", "state: {fail_mode: open}",
                             "limits: {per_caller: {sessions: 3}}", "auth: {grants: true}"})
    EXPECT_EQ(read(change).fixed, fixed) << change;
}

TEST_F(ServeConfig, ReplacesAServerOnlyIfItIsReachedInAnotherWay) {
  const auto signature = [this](const std::string& keys) {
    return read("", "servers: {a: {policy: p.yaml, " + keys + "}}").servers.at(0).signature;
  };
  EXPECT_EQ(signature("command: [files], timeout: 1s"), signature("command: [files]"));
  EXPECT_NE(signature("command: [files, /srv]"), signature("command: [files]"));
  EXPECT_NE(signature("command: [files], env: {A: b}"), signature("command: [files]"));
}

}  // namespace
}  // namespace callgate::config
