#include "callgate/approval/standing.h"

#include <algorithm>

#include "callgate/approval/reasons.h"
#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"
#include "callgate/json/owned.h"
#include "callgate/secrets/detector.h"

namespace callgate::approval {
namespace {

constexpr const char* kStandingCollection = "standing v1";

std::string hint_of(std::string_view value) {
  const auto start = [](std::string_view part) {
    return text::excerpt(part, std::min<std::size_t>(4, part.size() / 2));
  };
  const auto mark = std::min(value.find('@'), value.find("//"));
  if (mark == std::string_view::npos) return start(value);
  if (value[mark] == '@') return start(value.substr(0, mark)) + "@" + start(value.substr(mark + 1));
  return "//" + start(value.substr(mark + (value.substr(mark).starts_with("//www.") ? 6 : 2)));
}

}  // namespace

store::Get Standing::all() {
  return {kStandingCollection};
}

std::vector<Standing> Standing::for_request(const store::Approval& request, const std::string& by,
                                            Duration life) {
  if (life > kLongest) throw std::runtime_error("an approval can be remembered for at most 365d; give less");
  std::vector<Standing> all;
  for (const Reason& reason : Reason::of(request)) {
    if (!reason.standing.empty())
      all.push_back({request.id, about(request, "server"), about(request, "caller"), about(request, "tool"),
                     hint_of(reason.value), by, wall_clock() + life, reason.standing});
  }
  if (all.empty())
    throw std::runtime_error(
        "this request is not about a destination, so there is nothing to remember; approve it once, or "
        "change its rule");
  return all;
}

std::vector<Standing> Standing::list(store::Store& store) {
  std::vector<Standing> found;
  for (const store::Item& item : store.run_or_throw(all()).items) {
    const json::Owned stored = json::parse(item.value);
    const auto field = [&stored](std::string_view name) {
      return std::string(stored.value()[name].string());
    };
    found.push_back({field("id"), field("server"), field("caller"), field("tool"), field("destination"),
                     field("by"), item.expires, item.key});
  }
  std::ranges::sort(found, {}, &Standing::expires);
  return found;
}

void Standing::save(store::Store& store) const {
  store.run_or_throw(store::Put{kStandingCollection, key, json::dump(to_json()),
                                std::max(expires - wall_clock(), Duration(1)), true, kMost});
}

void Standing::withdraw(store::Store& store) const {
  store.run_or_throw(store::Put{kStandingCollection, key});
}

json::Members Standing::audit_record(std::string_view action, std::string_view actor) const {
  json::Members record;
  record.text("type", "admin")
      .text("action", action)
      .text("approval_id", id)
      .text("server", server)
      .text("caller", caller);
  return record.text("tool", secrets::mask_name(tool))
      .text("target", hint)
      .text("expires", format_instant(expires))
      .text("by", actor);
}

json::Tree Standing::to_json() const {
  return {{"id", id},
          {"server", server},
          {"caller", caller},
          {"tool", tool},
          {"destination", hint},
          {"by", by},
          {"expires", format_instant(expires)}};
}

}  // namespace callgate::approval
