#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "callgate/base/unicode.h"
#include "callgate/identity/grant.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "output.h"
#include "state.h"

namespace callgate::cli {
namespace {

using GrantEntry = identity::Registry::Entry;
using identity::Grant;

std::vector<std::string> read_names(const Arguments& arguments, std::string_view flag) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.all(flag)) {
    for (const auto part : text::split(value, ',')) {
      const auto name = text::trim(part);
      if (!identity::is_plain_term(name)) arguments.refuse(flag, "a name of 1 to 128 printable characters");
      if (!text::is_among(name, names)) names.emplace_back(name);
    }
  }
  return names;
}

std::vector<std::string> read_servers(const Arguments& arguments) {
  auto servers = read_names(arguments, "server");
  if (servers.empty())
    throw UsageError("say which servers the grant is for; give --server NAME, or --server '*' for all");
  for (const std::string& server : servers) {
    if (server != "*") check_server_name(arguments, server);
  }
  return servers;
}

/// Its bytes are copied into the store, so that every node has them.
identity::PolicyFiles read_policy_files(const std::string& path) {
  identity::PolicyFiles files;
  const auto read = [&files](const std::string& each) {
    return files[each] = os::read_file(each, document::kMaxFileSize);
  };
  config::show_or_throw(policy::load(path, read(path), {read}).diagnostics, "the policy");
  return files;
}

void print_token(const Arguments& arguments, const Grant& grant, const std::string& token) {
  fmt::print("{}\n", arguments.toggle("json")
                         ? json::dump({{"grant", GrantEntry{grant}.to_json()}, {"token", token}})
                         : token);
  if (std::fflush(stdout) != 0)
    throw std::runtime_error("the token could not be written; get another with `callgate grants rotate`");
  fmt::print(stderr, "That is the token of {}. It is not stored, and cannot be shown again.\n", grant.name);
}

std::optional<Duration> read_life(const Arguments& arguments) {
  if (!arguments.has("expires")) return std::nullopt;
  return text::iequals(arguments.text("expires"), "never") ? store::Put::kForEver
                                                           : arguments.duration("expires", Duration());
}

std::string read_grant_name(const Arguments& arguments) {
  return arguments.required("NAME", "say which grant; `callgate grants list` shows their names");
}

std::unique_ptr<store::Store> open_grants(const Arguments& arguments) {
  auto store = open_store(arguments, StoreUse::inspect);
  if (!store) throw std::runtime_error("no grants are kept there; check --state-dir or --server-config");
  return store;
}

void create_grant(const Arguments& arguments) {
  if (arguments.typed("policy") && arguments.text("policy").empty()) arguments.refuse("policy", "a file");
  check_recordable(arguments);
  Grant grant{.name = arguments.required(
                  "NAME", "a name is needed, as in `callgate grants create alice --server github`"),
              .servers = read_servers(arguments),
              .roles = read_names(arguments, "role"),
              .policy = arguments.typed("policy") ? os::absolute_path(arguments.text("policy")) : "",
              .by = os::who_runs_this(),
              .created = wall_clock()};
  if (const auto life = read_life(arguments); life && life != store::Put::kForEver)
    grant.expires = grant.created + *life;
  const auto files = grant.policy.empty() ? identity::PolicyFiles() : read_policy_files(grant.policy);
  const auto store = open_store_in_use(arguments);
  const std::string token = identity::Registry(*store).create(grant, files);
  record_act(arguments, grant.audit_record("grant", grant.by));
  print_token(arguments, grant, token);
}

void print_grants(const std::vector<GrantEntry>& entries) {
  const auto shown = [](const std::optional<Time>& time) {
    return time ? format_instant(*time).substr(0, sizeof("2026-01-05T09:30") - 1) + "Z" : "never";
  };
  const auto or_dash = [](const std::string& words) { return words.empty() ? "-" : words; };

  std::vector<Row> rows{{"NAME", "SERVERS", "ROLES", "EXPIRES", "LAST USED", "POLICY"}};
  for (const auto& [grant, last_used] : entries) {
    rows.push_back({grant.name, text::join(grant.servers, ","), or_dash(text::join(grant.roles, ",")),
                    shown(grant.expires), shown(last_used), or_dash(grant.policy)});
  }
  print_list(std::move(rows), "There are no grants.");
}

void list_grants(const Arguments& arguments) {
  const auto store = open_store(arguments, StoreUse::inspect);
  const auto entries = store ? identity::Registry(*store).list() : std::vector<GrantEntry>();
  if (arguments.toggle("json")) {
    print_json(json::array_of(entries, &GrantEntry::to_json));
  } else {
    print_grants(entries);
  }
}

void edit_grant(const Arguments& arguments) {
  const std::string name = read_grant_name(arguments);
  identity::Registry::Edit edit{.life = read_life(arguments)};
  if (arguments.typed("server")) edit.servers = read_servers(arguments);
  if (arguments.typed("role") && arguments.toggle("no-roles"))
    throw UsageError("--role and --no-roles are both given; keep one");
  if (arguments.typed("role") || arguments.toggle("no-roles"))
    edit.roles = arguments.typed("role") ? read_names(arguments, "role") : std::vector<std::string>();
  if (!edit.servers && !edit.roles && !edit.life)
    throw UsageError("say what to change; give --server, --role, --no-roles or --expires");
  check_recordable(arguments);
  const Grant grant = identity::Registry(*open_grants(arguments)).edit(name, edit);
  record_act(arguments, grant.audit_record("edit_grant", os::who_runs_this()));
  if (arguments.toggle("json")) {
    print_json(GrantEntry{grant}.to_json());
  } else {
    print_line(fmt::format("{} now has the servers {} and {}, and expires {}.", grant.name,
                           text::join(grant.servers, ", "),
                           grant.roles.empty() ? "no roles" : "the roles " + text::join(grant.roles, ", "),
                           grant.expires ? "at " + TimeZone().format(*grant.expires) : "never"));
  }
}

void rotate_grant(const Arguments& arguments) {
  const std::string name = read_grant_name(arguments);
  const Duration overlap = arguments.duration("overlap", identity::Registry::kUsualOverlap, true);
  check_recordable(arguments);
  const auto [grant, token] = identity::Registry(*open_grants(arguments)).rotate(name, overlap);
  record_act(arguments, grant.audit_record("rotate", os::who_runs_this()));
  print_token(arguments, grant, token);
  fmt::print(stderr, "The old token {}.\n",
             grant.has_overlap() ? fmt::format("works until {}", TimeZone().format(grant.overlap_ends))
                                 : "has ended");
}

void revoke_grant(const Arguments& arguments) {
  const std::string name = read_grant_name(arguments);
  const Grant grant = identity::Registry(*open_grants(arguments)).revoke(name);
  record_act(arguments, grant.audit_record("revoke", os::who_runs_this()));
  fmt::print("revoked {}\n", text::printable(grant.name));
}

int grants(const Arguments& arguments) {
  const std::string action = arguments.choice("ACTION", {"create", "list", "edit", "rotate", "revoke"});
  if (action.empty()) throw UsageError("say what to do: create, list, edit, rotate or revoke");
  for (const auto& [flag, actions] : {std::pair{"server", "create or edit"},
                                      {"role", "create or edit"},
                                      {"expires", "create or edit"},
                                      {"policy", "create"},
                                      {"no-roles", "edit"},
                                      {"overlap", "rotate"}}) {
    if (arguments.typed(flag) && !text::contains(actions, action))
      throw UsageError(fmt::format("--{} is for `grants {}`; leave it out", flag, actions));
  }
  if (action == "list" && arguments.has("NAME"))
    throw UsageError("`grants list` takes no name; leave it out");
  if (action == "create") create_grant(arguments);
  if (action == "list") list_grants(arguments);
  if (action == "edit") edit_grant(arguments);
  if (action == "rotate") rotate_grant(arguments);
  if (action == "revoke") revoke_grant(arguments);
  return kSuccess;
}

}  // namespace

Command grants_command() {
  using Kind = Flag::Kind;
  const FlagGroup options{"Options",
                          {{"ACTION", "create|list|edit|rotate|revoke", "What to do", Kind::positional},
                           {"NAME", "", "The person or agent", Kind::positional},
                           {"server", "NAME|'*'", "A server that it may use; repeatable", Kind::repeated},
                           {"role", "ROLE", "A role that it has; repeatable", Kind::repeated},
                           {"policy", "FILE", "Its calls must also pass this policy, which is copied now"},
                           {"no-roles", "", "Take all its roles away", Kind::toggle},
                           {"expires", "TIME|never", "How long it lasts from now, as 12h or 90d [never]"},
                           {"overlap", "TIME", "How long the old token still works after `rotate` [24h]"},
                           {"json", "", "Print the result as JSON", Kind::toggle}}};
  return {"grants",
          "Creates, lists, changes and revokes callers' tokens",
          {options, borrowed_state_flags()},
          grants};
}

}  // namespace callgate::cli
