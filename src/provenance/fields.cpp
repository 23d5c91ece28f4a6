#include "fields.h"

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate::provenance {
namespace {

/// In lower case and the singular, without what parts its words.
std::string plain_key(std::string_view key) {
  constexpr std::size_t kLongest = 40;
  std::string plain = text::lower(key.substr(0, kLongest));
  std::erase_if(plain, [](char c) { return c == '_' || c == '-' || c == ' '; });
  if (plain.ends_with("sses")) plain.resize(plain.size() - 2);
  if (plain.ends_with('s') && !plain.ends_with("ss") && !plain.ends_with("us")) plain.pop_back();
  return plain;
}

bool says(json::Value value, std::string_view word) {
  return text::iequals(value.string(), word) ||
         std::any_of(
             &value.node(), value.is(json::Type::array) ? value.node().next() : &value.node(),
             [word](const json::Node& item) { return text::iequals(json::Value(&item).string(), word); });
}

Field field_named(std::string_view key) {
  const std::string plain = plain_key(key);
  if (text::is_among(plain, {"to",          "cc",           "bcc",        "recipient",    "torecipient",
                             "ccrecipient", "participant",  "attendee",   "member",       "contact",
                             "payee",       "beneficiary",  "sharedwith", "collaborator", "channel",
                             "email",       "emailaddress", "mail",       "phone",        "phonenumber",
                             "mobile",      "iban",         "account",    "username",     "handle"}))
    return Field::party;
  if (plain.starts_with("from") || plain.starts_with("sender") || plain.ends_with("user") ||
      plain.ends_with("by") ||
      text::is_among(plain, {"replyto", "author", "organizer", "organiser", "creator", "owner", "reporter",
                             "requester"}))
    return Field::author;
  return text::is_among(plain, {"status", "folder", "mailbox", "label", "labelid"}) ? Field::folder
                                                                                    : Field::other;
}

}  // namespace

Field Fields::named(std::string_view key) {
  constexpr std::size_t kMostKnown = 1000;
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  return known_.size() < kMostKnown ? known_.emplace(key, field_named(key)).first->second : field_named(key);
}

bool Fields::is_from_stranger(json::Value record) {
  bool has_author = false;
  for (const auto [key, value] : record.members()) {
    const Field field = named(key);
    if (field == Field::author && value.given()) has_author |= !says(value, "me") && !value["self"].is_true();
    // As in a mail's `headers`.
    for (const json::Member inner : value.members())
      has_author |= field != Field::author && named(inner.key) == Field::author;
    if (field == Field::folder && says(value, "sent")) return false;
  }
  return has_author;
}

}  // namespace callgate::provenance
