#include "callgate/identity/grant.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/links.h"

namespace callgate::identity {
namespace {

constexpr std::string_view kGrantPrefix = "cgt_";
constexpr std::size_t kSlotBytes = 8;
constexpr std::size_t kSecretBytes = 24;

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

}  // namespace

std::string Grant::slot_for(std::string_view name) {
  return crypto::to_hex(crypto::sha256(text::lower(name)).substr(0, kSlotBytes));
}

std::string_view Grant::slot_in(std::string_view token) {
  const bool has_form = token.starts_with(kGrantPrefix) &&
                        token.size() == kGrantPrefix.size() + (2 * (kSlotBytes + kSecretBytes));
  return has_form ? token.substr(kGrantPrefix.size(), 2 * kSlotBytes) : "";
}

std::optional<Grant> Grant::parse(std::string_view stored) {
  const json::Owned document = json::parse(stored);
  const json::Value root = document.value();
  const auto words = [root](std::string_view key) { return std::string(root[key].string()); };
  Grant grant{words("id"),
              words("name"),
              words("hash"),
              json::strings_of(root["servers"]),
              json::strings_of(root["roles"]),
              words("policy"),
              words("by"),
              Time(Duration(root["created"].whole_number().value_or(0)))};
  if (const auto expires = root["expires"].whole_number()) grant.expires = Time(Duration(*expires));
  return grant.id.empty() || grant.name.empty() ? std::nullopt : std::optional(std::move(grant));
}

std::string Grant::stored() const {
  json::Tree kept{
      {"id", id},       {"name", name},     {"hash", hash}, {"servers", servers},
      {"roles", roles}, {"policy", policy}, {"by", by},     {"created", created.time_since_epoch().count()}};
  if (expires) kept["expires"] = expires->time_since_epoch().count();
  return json::dump(kept);
}

bool Grant::is_opened_by(std::string_view token) const {
  return crypto::equal_secrets(crypto::to_hex(crypto::sha256(token)), hash);
}

json::Members Grant::audit_record(std::string_view action, std::string_view actor) const {
  json::Members record;
  record.text("type", "admin").text("action", action).text("target", "grant " + name);
  record.text("grant", id).text("by", actor).texts("servers", servers).texts("roles", roles);
  return record.text_or_null("policy", policy)
      .text_or_null("expires", expires ? format_instant(*expires) : "");
}

json::Tree Registry::Entry::to_json() const {
  return {{"name", grant.name},
          {"id", grant.id},
          {"servers", grant.servers},
          {"roles", grant.roles},
          {"policy", json::text_or_null(grant.policy)},
          {"expires", json::text_or_null(grant.expires ? format_instant(*grant.expires) : "")},
          {"created", format_instant(grant.created)},
          {"by", grant.by},
          {"last_used", json::text_or_null(last_used ? format_instant(*last_used) : "")}};
}

bool is_plain_term(std::string_view name) {
  constexpr std::size_t kLongest = 128;
  return !name.empty() && name.size() <= kLongest && text::printable(name) == name;
}

std::shared_ptr<const policy::Policy> load_grant_policy(const Grant& grant, std::string_view stored) {
  const json::Owned files = json::parse(stored);
  const auto read = [&files](const std::string& path) {
    return crypto::from_base64(files.value()[path].string()).value_or("");
  };
  return policy::load(grant.policy, read(grant.policy),
                      {.read_included = read,
                       .owner = "grant " + grant.id,
                       .follow_links = [](std::string_view path) { return os::aliases_of(path); }})
      .policy;
}

std::string Registry::create(Grant& grant, const PolicyFiles& files) {
  check_grant_name(grant.name);
  const std::string slot = Grant::slot_for(grant.name);
  std::string token =
      fmt::format("{}{}{}", kGrantPrefix, slot, crypto::to_hex(crypto::random_bytes(kSecretBytes)));
  grant.id = crypto::to_hex(crypto::random_bytes(kSlotBytes));
  grant.hash = crypto::to_hex(crypto::sha256(token));
  const Duration life = grant.expires ? *grant.expires - grant.created : store::Put::kForEver;

  // The policy comes first, so that the grant is never there without it.
  if (!files.empty())
    store_.run_or_throw(
        store::Put{Grant::kPolicyCollection, grant.id, pack(files), life + std::chrono::minutes(1)});
  if (store_.run_or_throw(store::Put{Grant::kCollection, slot, grant.stored(), life, false}).status !=
      store::Outcome::Status::done) {
    store_.run(store::Put{Grant::kPolicyCollection, grant.id});
    throw std::runtime_error(
        fmt::format("there is a grant called {} already; revoke it first, or choose another name",
                    text::quote(grant.name)));
  }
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
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.grant.name; });
  return entries;
}

std::map<std::string, std::shared_ptr<const policy::Policy>> Registry::policies() {
  std::map<std::string, std::shared_ptr<const policy::Policy>> policies;
  for (const auto& [grant, last_used] : list()) {
    if (grant.policy.empty()) continue;
    for (const store::Item& item :
         store_.run_or_throw(store::Get{Grant::kPolicyCollection, {grant.id}}).items)
      policies[grant.caller_id()] = load_grant_policy(grant, item.value);
  }
  return policies;
}

Grant Registry::revoke(const std::string& name) {
  const std::string slot = Grant::slot_for(name);
  const auto found = store_.run_or_throw(store::Get{Grant::kCollection, {slot}}).items;
  if (found.empty())
    throw std::runtime_error(
        fmt::format("there is no grant called {}; `callgate grants list` shows them", text::quote(name)));
  Grant grant = Grant::parse(found.front().value).value_or(Grant{.name = name});
  store_.run_or_throw(store::Put{Grant::kCollection, slot});
  for (const char* collection : {Grant::kPolicyCollection, Grant::kUseCollection})
    store_.run(store::Put{collection, grant.id});
  return grant;
}

}  // namespace callgate::identity
