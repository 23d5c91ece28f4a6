#include "callgate/gate/completion.h"

#include "callgate/base/text.h"
#include "callgate/json/spans.h"
#include "callgate/json/writer.h"

namespace callgate::gate {

Completion::Completion(std::string_view uri_template, json::Value params) {
  std::string* side = &before_;
  for (auto rest = uri_template; !rest.empty();) {
    const auto opens = std::min(rest.find('{'), rest.size());
    const auto closes = std::min(rest.find('}', opens), rest.size());
    *side += rest.substr(0, opens);
    auto names = rest.substr(opens, closes - opens).substr(opens < closes ? 1 : 0);
    rest.remove_prefix(std::min(closes + 1, rest.size()));
    // RFC 6570's operators, all but + of which stand before the value.
    const auto sign = names.substr(0, names.find_first_of("+#./;?&") == 0 ? 1 : 0);
    names.remove_prefix(sign.size());
    for (auto name : text::split(names, ',')) {
      name = name.substr(0, name.find_first_of("*:"));
      if (name.empty()) continue;
      *side += sign == "+" ? "" : sign;
      if (text::is_among(sign, {";", "?", "&"})) side->append(name) += '=';
      const json::Value given = params["context"]["arguments"][name];
      if (name == params["argument"]["name"].string() && side == &before_) {
        side = &after_;
      } else {
        *side += given.given() ? std::string(given.string()) : fmt::format("{{{}}}", name);
      }
    }
  }
}

std::optional<std::string> Completion::filter(std::string_view response,
                                              const std::function<bool(const std::string& uri)>& keep) const {
  const auto completion = json::find_span(response, {"result", "completion"});
  auto values = json::element_spans(json::find_span(completion, {"values"}));
  if (std::erase_if(values, [&](auto value) { return !keep(before_ + json::unquote(value) + after_); }) == 0)
    return std::nullopt;
  // The total would count those that are left out.
  json::Members kept;
  kept.raw("values", json::list(values, std::identity()));
  if (json::find_span(completion, {"hasMore"}) == "true") kept.flag("hasMore", true);
  return json::splice(response, {{completion, kept.object()}});
}

}  // namespace callgate::gate
