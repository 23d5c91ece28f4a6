#include "callgate/admin/unconfirmed.h"

#include "callgate/audit/log.h"
#include "callgate/identity/grant.h"

namespace callgate::admin {

std::optional<json::Members> unconfirmed_record(const store::Unavailable& failure, std::string_view by) {
  const store::Operation* operation = failure.operation.get();
  json::Members record = audit::record("admin");
  if (const auto* pause = std::get_if<store::Pause>(operation)) {
    record.text("action", pause->about.empty() ? "resume" : "pause").text("target", pause->key);
  } else if (const auto* decide = std::get_if<store::Decide>(operation)) {
    record.text("action", "decide").text("approval_id", decide->id).text("outcome", to_string(decide->state));
  } else if (const auto* reset = std::get_if<store::Reset>(operation)) {
    record.text("action", "reset").number("counters", reset->keys.size());
  } else if (const auto* put = std::get_if<store::Put>(operation)) {
    const bool is_grant =
        text::is_among(put->collection, {identity::Grant::kCollection, identity::Grant::kPolicyCollection});
    auto [adds, removes] = is_grant ? std::pair("grant", "revoke") : std::pair("remember", "forget");
    if (put->collection.starts_with("accounts ") || put->collection.starts_with("connections "))
      removes = "disconnect";
    record.text("action", put->value.empty() ? removes : adds)
        .text("target", put->collection + " " + put->key);
  } else {
    return std::nullopt;
  }
  return record.text("by", by).flag("unconfirmed", true);
}

}  // namespace callgate::admin
