#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/identity/connections.h"
#include "callgate/identity/grant.h"

namespace callgate::identity {
namespace {

/// A name may become a path segment or a header, so it is plain.
void check_grant_name(const std::string& name) {
  constexpr std::size_t kLongest = 64;
  const auto is_letter_or_digit = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const auto is_plain = [&](char c) { return is_letter_or_digit(c) || text::contains("._-@+", {&c, 1}); };
  if (name.empty() || name.size() > kLongest || !is_letter_or_digit(name.front()) ||
      !std::ranges::all_of(name, is_plain)) {
    throw std::runtime_error(
        fmt::format("a grant cannot be called {}; use up to {} letters, digits and . _ - @ +, starting with "
                    "a letter or digit",
                    text::quote(name), kLongest));
  }
  if (text::iequals(name, "anonymous") || text::iequals(name, "token"))
    throw std::runtime_error(
        fmt::format("{} is the name of callers who have no grant; choose another", text::quote(name)));
}

std::string pack(const PolicyFiles& files) {
  json::Tree packed = json::Tree::object();
  std::size_t size = 0;
  for (const auto& [path, bytes] : files) {
    packed[path] = crypto::to_base64(bytes);
    size += bytes.size();
  }
  if (size > Grant::kLargestPolicy)
    throw std::runtime_error(
        fmt::format("a grant's policy may have {} with its includes; use patterns to shorten it",
                    format_size(Grant::kLargestPolicy)));
  return json::dump(packed);
}

Duration life_of(const Grant& grant) {
  return grant.expires ? *grant.expires - wall_clock() : store::Put::kForEver;
}

Grant parse_or_throw(const std::string& stored) {
  auto grant = Grant::parse(stored);
  if (!grant) throw std::runtime_error("that grant is damaged; revoke it, and create it again");
  return std::move(*grant);
}

/// The policy outlasts its grant, so that the grant is never there without it.
constexpr std::chrono::minutes kPolicyMargin{1};

}  // namespace

std::string Registry::create(Grant& grant, const PolicyFiles& files) {
  constexpr std::size_t kIdBytes = 8;
  check_grant_name(grant.name);
  std::string token = Grant::new_token(grant.name);
  grant.id = crypto::to_hex(crypto::random_bytes(kIdBytes));
  grant.hash = Grant::hash_of(token);
  const Duration life = life_of(grant);
  if (!files.empty())
    store_.run_or_throw(store::Put{Grant::kPolicyCollection, grant.id, pack(files), life + kPolicyMargin});
  if (store_
          .run_or_throw(
              store::Put{Grant::kCollection, Grant::slot_for(grant.name), grant.stored(), life, false})
          .status != store::Outcome::Status::done) {
    store_.run(store::Put{Grant::kPolicyCollection, grant.id});
    throw std::runtime_error(
        fmt::format("there is a grant called {} already; edit or revoke it, or choose another name",
                    text::quote(grant.name)));
  }
  if (grant.expires) note_holder(grant.hash, grant.name, *grant.expires);
  return token;
}

std::vector<Registry::Entry> Registry::list() {
  std::map<std::string, Time> uses;
  for (const store::Item& use : store_.run_or_throw(store::Get{Grant::kUseCollection}).items) {
    if (const auto time = TimeZone().parse(use.value)) uses.emplace(use.key, *time);
  }
  std::vector<Entry> entries;
  for (const store::Item& item : store_.run_or_throw(store::Get{Grant::kCollection}).items) {
    auto grant = Grant::parse(item.value);
    if (!grant) continue;
    const auto use = uses.find(grant->id);
    entries.push_back({std::move(*grant), use != uses.end() ? std::optional(use->second) : std::nullopt});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::string_view(entry.grant.name); });
  return entries;
}

std::string Registry::stored_for(const std::string& name) {
  const auto found = store_.run_or_throw(store::Get{Grant::kCollection, {Grant::slot_for(name)}}).items;
  if (found.empty())
    throw NoSuchGrant(
        fmt::format("there is no grant called {}; `callgate grants list` shows them", text::quote(name)));
  return found.front().value;
}

Grant Registry::find(const std::string& name) {
  return parse_or_throw(stored_for(name));
}

void Registry::replace(const Grant& grant, const std::string& stored) {
  const store::Put put{.collection = Grant::kCollection,
                       .key = Grant::slot_for(grant.name),
                       .value = grant.stored(),
                       .life = life_of(grant),
                       .expected = stored};
  if (store_.run_or_throw(put).status != store::Outcome::Status::done)
    throw std::runtime_error(
        "somebody has just changed or revoked that grant, so nothing was done; look at it, and try again");
  if (grant.expires) note_holder(grant.hash, grant.name, *grant.expires);
}

void Registry::note_holder(const std::string& hash, const std::string& name, Time token_ends) {
  store_.run(
      store::Put{Grant::kHolderCollection, hash, name, token_ends - wall_clock() + Grant::kHolderKeptFor});
}

Grant Registry::edit(const std::string& name, const Edit& edit) {
  const std::string stored = stored_for(name);
  Grant grant = parse_or_throw(stored);
  const Duration life_before = life_of(grant);
  grant.servers = edit.servers.value_or(grant.servers);
  grant.roles = edit.roles.value_or(grant.roles);
  if (edit.life)
    grant.expires =
        edit.life == store::Put::kForEver ? std::nullopt : std::optional(wall_clock() + *edit.life);
  if (edit.life > life_before && !grant.policy.empty()) {
    for (const store::Item& files :
         store_.run_or_throw(store::Get{Grant::kPolicyCollection, {grant.id}}).items)
      store_.run_or_throw(
          store::Put{Grant::kPolicyCollection, grant.id, files.value, *edit.life + kPolicyMargin});
  }
  replace(grant, stored);
  return grant;
}

std::pair<Grant, std::string> Registry::rotate(const std::string& name, Duration overlap) {
  const std::string stored = stored_for(name);
  Grant grant = parse_or_throw(stored);
  const std::string token = Grant::new_token(grant.name);
  grant.old_hash = std::exchange(grant.hash, Grant::hash_of(token));
  grant.overlap_ends = wall_clock() + overlap;
  const std::string old_hash = overlap > Duration() ? grant.old_hash : std::exchange(grant.old_hash, "");
  replace(grant, stored);
  note_holder(old_hash, grant.name, grant.overlap_ends);
  return {grant, token};
}

Grant Registry::revoke(const std::string& name) {
  Grant grant = Grant::parse(stored_for(name)).value_or(Grant{.name = name});
  store_.run_or_throw(store::Put{Grant::kCollection, Grant::slot_for(name)});
  for (const char* collection : {Grant::kPolicyCollection, Grant::kUseCollection})
    store_.run(store::Put{collection, grant.id});
  note_holder(grant.hash, grant.name, wall_clock());
  Connections(store_).remove_all_of(grant.caller_id());
  return grant;
}

std::shared_ptr<const policy::Policy> Registry::policy_of(const Grant& grant) {
  const auto files = store_.run_or_throw(store::Get{Grant::kPolicyCollection, {grant.id}}).items;
  return files.empty() ? nullptr : load_grant_policy(grant, files.front().value);
}

Caller Registry::caller_of(const Grant& grant) {
  Caller caller = grant.caller();
  if (grant.policy.empty()) return caller;
  caller.narrowing = policy_of(grant);
  // A daemon turns its holder away.
  if (!caller.narrowing) caller.servers.clear();
  return caller;
}

std::map<std::string, std::shared_ptr<const policy::Policy>> Registry::policies() {
  std::map<std::string, std::shared_ptr<const policy::Policy>> policies;
  for (const auto& [grant, last_used] : list()) {
    if (auto policy = grant.policy.empty() ? nullptr : policy_of(grant))
      policies[grant.caller_id()] = std::move(policy);
  }
  return policies;
}

}  // namespace callgate::identity
