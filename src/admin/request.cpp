#include "request.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "context.h"

namespace callgate::admin {

void Request::read(std::string_view query_text) {
  const auto known = text::split(route.fields, ' ');
  const auto check = [&known](std::string_view name) {
    if (!name.empty() && text::is_among(name, known)) return;
    const auto near = text::nearest(name, known);
    throw Problem(400, fmt::format("this route has no field {}; {}", text::quote(name),
                                   near ? fmt::format("did you mean {}?", text::quote(*near))
                                        : "see /api/openapi.json"));
  };
  const auto form = parse_form(query_text);
  if (!form)
    throw Problem(400, "the query is malformed or repeats a name; encode it, and give each name once");
  const bool takes_body = route.method == "POST" || route.method == "PUT";
  if (takes_body && !form->empty())
    throw Problem(400, "this route takes no query; put its fields in the body");
  query = *form;
  for (const auto& [name, value] : query) check(name);
  if (!takes_body) return;
  document = json::parse(body);
  if (!document.value().is(json::Type::object))
    throw Problem(400, "the body is not a JSON object with each key once; send one");
  for (const json::Member member : document.value().members()) check(member.key);
}

bool Request::has(std::string_view name) const {
  const auto found = query.find(name);
  return found != query.end() ? !found->second.empty() : document.value()[name].given();
}

std::string Request::text(std::string_view name, std::string_view fallback) const {
  if (!has(name)) return std::string(fallback);
  if (const auto found = query.find(name); found != query.end()) return found->second;
  if (!document.value()[name].is(json::Type::string)) refuse(name, "a string");
  return std::string(document.value()[name].string());
}

std::string Request::required(std::string_view name) const {
  if (!has(name)) throw Problem(400, fmt::format("`{}` is missing; give it", name));
  return text(name);
}

std::vector<std::string> Request::texts(std::string_view name) const {
  const json::Value list = document.value()[name];
  auto words = json::strings_of(list);
  if (list.given() && (!list.is(json::Type::array) || words.size() != list.size()))
    refuse(name, "a list of strings");
  return words;
}

std::optional<std::size_t> Request::choice(std::string_view name,
                                           std::span<const std::string_view> words) const {
  if (!has(name)) return std::nullopt;
  const auto found = std::ranges::find(words, text(name));
  if (found == words.end()) refuse(name, text::one_of(words));
  return static_cast<std::size_t>(found - words.begin());
}

bool Request::flag(std::string_view name) const {
  constexpr std::array<std::string_view, 2> kTruths{"false", "true"};
  const json::Value value = document.value()[name];
  return value.is(json::Type::boolean) ? value.is_true() : choice(name, kTruths) == 1;
}

std::size_t Request::number(std::string_view name, std::size_t fallback, std::size_t least,
                            std::size_t most) const {
  const auto given = has(name) ? text::parse_unsigned(text(name)) : fallback;
  if (!given || *given < least || *given > most) refuse(name, fmt::format("from {} to {}", least, most));
  return *given;
}

Time Request::moment(std::string_view name, Time fallback) const {
  constexpr Time kLatest{std::chrono::years(8000)};
  const auto time = has(name) ? parse_moment(text(name)) : fallback;
  if (!time || *time < Time() || *time > kLatest)
    refuse(name, "a time such as 2026-01-05T09:30:00Z, or how long ago, such as 2h");
  return *time;
}

std::string Request::note() const {
  std::string words = text("note");
  if (words.size() > approval::kLongestNote)
    refuse("note", fmt::format("at most {} bytes", approval::kLongestNote));
  return words;
}

void Request::refuse(std::string_view name, std::string_view wanted) const {
  const auto found = query.find(name);
  const std::string_view given = found != query.end() ? found->second : document.value()[name].string();
  throw Problem(400, fmt::format("`{}` must be {}{}", name, wanted,
                                 given.empty() ? "" : ", not " + text::quote(given)));
}

const config::Server* Request::find_server(std::string_view name) const {
  const auto& servers = view.config->servers;
  const auto found =
      std::ranges::find_if(servers, [name](const auto& each) { return each.gate.name == name; });
  return found != servers.end() ? &*found : nullptr;
}

const config::Server& Request::server() const {
  const config::Server* found = find_server(parameters.front());
  if (found == nullptr)
    throw Problem(
        404, fmt::format("there is no server {}; /api/servers lists them", text::quote(parameters.front())));
  return *found;
}

void Request::check_recordable() const {
  if (const std::string trouble = context.audit.trouble(); !trouble.empty())
    throw Problem(503, "nothing was done, as the audit log cannot be written: " + trouble);
}

void Request::record(json::Members change) const {
  context.audit.append_act(change.text("via", "console").text("address", address));
}

}  // namespace callgate::admin
