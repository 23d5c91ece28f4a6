#include "callgate/approval/pause.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "callgate/json/spans.h"
#include "callgate/secrets/detector.h"

namespace callgate::approval {

Pause::Pause(const store::Pause& stored)
    : key(stored.key),
      by(json::unquote(json::find_span(stored.about, {"by"}))),
      since(json::unquote(json::find_span(stored.about, {"since"}))),
      note(json::unquote(json::find_span(stored.about, {"note"}))) {}

Pause::Pause(std::string what, std::string who, Time now, std::string why)
    : key(std::move(what)), by(std::move(who)), since(TimeZone().format(now)), note(std::move(why)) {}

store::Pause Pause::stored() const {
  return {key, json::dump({{"by", by}, {"since", since}, {"note", note}})};
}

json::Tree Pause::to_json() const {
  return {{"paused", key}, {"by", by}, {"since", since}, {"note", note}};
}

json::Members Pause::audit_record(bool is_made) const {
  json::Members record;
  record.text("type", "admin").text("action", is_made ? "pause" : "resume").text("target", key);
  return record.text("by", by).text("note", secrets::mask(note));
}

bool Pause::covers(std::string_view server, std::string_view caller) const {
  return key == "all" || key == fmt::format("server {}", server) || key == fmt::format("caller {}", caller);
}

}  // namespace callgate::approval
