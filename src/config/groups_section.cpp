#include <set>

#include "callgate/base/unicode.h"
#include "keys.h"
#include "sections.h"

namespace callgate::config {
namespace {

constexpr std::size_t kMostGroups = 1000;

router::GroupSettings read_group(const document::Entry& entry, const std::vector<std::string>& servers,
                                 ConfigReader& reader) {
  const std::string what = "the group " + text::quote(entry.key);
  const Values own = reader.read(*entry.value, what, kGroupKeys);
  router::GroupSettings group{.name = entry.key, .searches = own.toggle("search")};
  if (!fits_in_url(entry.key))
    reader.report.mistake(
        entry.place,
        what + " has a name that does not fit in a URL; use up to 64 letters, digits, `-`, `_` and `.`");
  if (own.all("servers").empty() && entry.value->items.empty())
    reader.report.mistake(entry.place, what + " has no servers; write it as {servers: [NAME, …]}");
  const std::vector<std::string_view> known(servers.begin(), servers.end());
  for (const std::string& name : own.all("servers")) {
    if (!text::is_among(name, known)) {
      const auto meant = text::nearest(name, known);
      own.complain(
          "servers",
          fmt::format("{} names the server {}, which is not under `servers`; {}", what, text::quote(name),
                      meant ? fmt::format("did you mean {}?", *meant) : "add it there, or take it out"));
    } else if (!text::is_among(name, group.servers)) {
      group.servers.push_back(name);
    }
  }
  return group;
}

}  // namespace

std::vector<router::GroupSettings> read_groups(const Values& common, const Config& config,
                                               ConfigReader& reader) {
  router::GroupSettings all;
  std::set<std::string> taken;
  for (const Server& server : config.servers)
    taken.insert(text::lower(all.servers.emplace_back(server.route)));
  std::vector groups{all};
  const document::Node* node = common.node("groups");
  if (node == nullptr) return groups;
  if (!node->items.empty() || node->is(document::Node::Kind::scalar) || node->entries.size() > kMostGroups) {
    common.complain("groups", fmt::format("`groups` must map up to {} names to their settings; write it as "
                                          "groups: {{NAME: {{servers: [NAME, …]}}}}",
                                          kMostGroups));
    return groups;
  }
  for (const document::Entry& entry : node->entries) {
    if (!taken.insert(text::lower(entry.key)).second)
      reader.report.mistake(entry.place, fmt::format("the group {} has the name of a server or another "
                                                     "group, and they cannot share a URL; rename it",
                                                     text::quote(entry.key)));
    groups.push_back(read_group(entry, all.servers, reader));
  }
  return groups;
}

}  // namespace callgate::config
