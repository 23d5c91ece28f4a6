#include "redis_nodes.h"

#include <algorithm>

#include "callgate/base/text.h"

namespace callgate::store::redis {

Nodes::Nodes(std::vector<net::Destination> seeds, Duration timeout) : seeds_(std::move(seeds)) {
  for (net::Destination& seed : seeds_) seed.connect_timeout = timeout;
  all_.assign(seeds_.begin(), seeds_.end());
}

bool Nodes::pass_over() {
  std::rotate(all_.begin(), all_.begin() + 1, all_.end());
  failures_ = (failures_ + 1) % all_.size();
  return failures_ != 0;
}

void Nodes::replace(std::string host, std::uint16_t port) {
  all_.resize(1);
  all_.front().host = std::move(host);
  all_.front().port = port;
}

std::size_t Nodes::add(std::string_view place) {
  const auto colon = std::min(place.size(), place.rfind(':'));
  const auto port = text::parse_unsigned(place.substr(std::min(place.size(), colon + 1))).value_or(0);
  if (port == 0 || port > UINT16_MAX) return 0;
  net::Destination node = seeds_.front();
  // A node that does not know its own address leaves it out.
  node.host = colon == 0 ? current().host : place.substr(0, colon);
  node.port = static_cast<std::uint16_t>(port);
  // Nodes announce addresses, where their certificates have the cluster's name.
  if (canonical_address(node.host) && !canonical_address(seeds_.front().host))
    node.certified_name = seeds_.front().host;
  const auto found = std::ranges::find_if(all_, [&node](const net::Destination& each) {
    return each.host == node.host && each.port == node.port;
  });
  if (found != all_.end()) return static_cast<std::size_t>(found - all_.begin());
  if (all_.size() == kMost) all_.pop_back();
  all_.push_back(std::move(node));
  return all_.size() - 1;
}

void Nodes::follow(std::string_view moved) {
  const auto position = static_cast<std::ptrdiff_t>(add(moved.substr(moved.rfind(' ') + 1)));
  std::rotate(all_.begin(), all_.begin() + position, all_.begin() + position + 1);
}

void Nodes::learn(std::string_view table) {
  all_.resize(1);
  for (const net::Destination& seed : seeds_) {
    if (!is_at(seed.host, seed.port)) all_.push_back(seed);
  }
  // A line begins with `ID ADDRESS:PORT@BUS[,HOSTNAME…]`.
  for (const std::string_view line : text::split(table, '\n')) {
    const auto fields = text::split(line, ' ');
    if (fields.size() < 2) continue;
    const auto place = fields[1].substr(0, fields[1].find('@'));
    const auto names = text::split(fields[1], ',');
    const bool has_name = names.size() > 1 && !names[1].empty() && text::contains(place, ":");
    add(has_name ? std::string(names[1]).append(place.substr(place.rfind(':'))) : std::string(place));
  }
}

}  // namespace callgate::store::redis
