#include "callgate/gate/counter_key.h"

#include <fmt/format.h>

#include "callgate/json/spans.h"

namespace callgate::gate {
namespace {

std::string owner_of(policy::Scope scope, const Party& party) {
  if (scope == policy::Scope::global) return {};
  if (scope == policy::Scope::session && !party.session.empty())
    return fmt::format("session {}", party.session);
  if (scope == policy::Scope::grant || party.caller->authenticated()) return "caller " + party.caller->id;
  return fmt::format("address {}", party.address);
}

}  // namespace

std::string CounterKey::of(const policy::Counter& counter, const Party& party) {
  Buffer key;
  append(key, "[");
  json::append_quoted(key, counter.spans_servers ? kEveryServer : party.server);
  append(key, ",", counter.identity, ",");
  json::append_quoted(key, owner_of(counter.scope, party));
  append(key, "]");
  return fmt::to_string(key);
}

std::optional<CounterKey> CounterKey::parse(std::string_view key) {
  CounterKey parsed;
  const std::array fields{&parsed.server, &parsed.file,   &parsed.tool,  &parsed.name,
                          &parsed.guard,  &parsed.window, &parsed.scope, &parsed.owner};
  const auto elements = json::element_spans(key);
  if (elements.size() != fields.size()) return std::nullopt;
  for (std::size_t i = 0; i < fields.size(); ++i) *fields.at(i) = json::unquote(elements[i]);
  return parsed;
}

std::string_view CounterKey::without_owner(std::string_view key) {
  const auto elements = json::element_spans(key);
  return elements.empty() ? key
                          : key.substr(0, static_cast<std::size_t>(elements.back().data() - key.data()));
}

}  // namespace callgate::gate
