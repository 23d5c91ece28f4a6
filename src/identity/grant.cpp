#include "callgate/identity/grant.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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

}  // namespace

std::string Grant::slot_for(std::string_view name) {
  return crypto::to_hex(crypto::sha256(text::lower(name)).substr(0, kSlotBytes));
}

std::string_view Grant::slot_in(std::string_view token) {
  const bool has_form = token.starts_with(kGrantPrefix) &&
                        token.size() == kGrantPrefix.size() + (2 * (kSlotBytes + kSecretBytes));
  return has_form ? token.substr(kGrantPrefix.size(), 2 * kSlotBytes) : "";
}

std::string Grant::new_token(std::string_view name) {
  return fmt::format("{}{}{}", kGrantPrefix, slot_for(name),
                     crypto::to_hex(crypto::random_bytes(kSecretBytes)));
}

std::string Grant::hash_of(std::string_view token) {
  return crypto::to_hex(crypto::sha256(token));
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
  grant.old_hash = words("old_hash");
  grant.overlap_ends = Time(Duration(root["overlap_ends"].whole_number().value_or(0)));
  return grant.id.empty() || grant.name.empty() ? std::nullopt : std::optional(std::move(grant));
}

std::string Grant::stored() const {
  json::Tree kept{
      {"id", id},       {"name", name},     {"hash", hash}, {"servers", servers},
      {"roles", roles}, {"policy", policy}, {"by", by},     {"created", created.time_since_epoch().count()}};
  if (expires) kept["expires"] = expires->time_since_epoch().count();
  if (!old_hash.empty())
    kept.update({{"old_hash", old_hash}, {"overlap_ends", overlap_ends.time_since_epoch().count()}});
  return json::dump(kept);
}

bool Grant::accepts(std::string_view token) const {
  const std::string given = hash_of(token);
  return crypto::equal_secrets(given, hash) || (has_overlap() && crypto::equal_secrets(given, old_hash));
}

json::Members Grant::audit_record(std::string_view action, std::string_view actor) const {
  json::Members record;
  record.text("type", "admin").text("action", action).text("target", "grant " + name);
  record.text("grant", id).text("by", actor).texts("servers", servers).texts("roles", roles);
  record.text_if_any("overlap_ends", has_overlap() ? format_instant(overlap_ends) : "");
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
          {"overlap_ends", json::text_or_null(grant.has_overlap() ? format_instant(grant.overlap_ends) : "")},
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

}  // namespace callgate::identity
