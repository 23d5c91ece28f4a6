#include "argument_usage.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <optional>

#include "callgate/base/text.h"
#include "callgate/base/url.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "callgate/json/tree.h"
#include "callgate/policy/hosts.h"
#include "callgate/secrets/detector.h"

namespace callgate::insight {
namespace {

/// Where a larger number does more, unlike an id or a page.
bool names_a_quantity(std::string_view key) {
  constexpr std::array<std::string_view, 9> kWords{"amount", "total", "price", "quantity", "cents",
                                                   "count",  "limit", "size",  "cost"};
  const std::string name = text::lower(key);
  return !name.ends_with("id") && !text::contains(name, "account") &&
         std::ranges::any_of(kWords, [&name](auto word) { return text::contains(name, word); });
}

std::string as_yaml_list(const std::set<std::string>& words) {
  return "[" + text::join(json::array_of(words, json::quote), ", ") + "]";
}

}  // namespace

bool is_plain_word(std::string_view words, std::string_view also) {
  return std::ranges::all_of(words, [also](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || text::contains(also, {&c, 1});
  });
}

void ArgumentUsage::add(json::Value value) {
  if (!value.given()) return;
  ++given_;
  if (value.is(json::Type::string) && !text::contains(value.string(), secrets::kMask))
    add_text(value.string());
  if (!value.is(json::Type::number)) return;
  const double number = std::strtod(json::canonical(value).c_str(), nullptr);
  numbers_ += number >= 0 && number < 1e15 ? 1 : 0;
  largest_ = std::max(largest_, number);
}

void ArgumentUsage::add_text(std::string_view words) {
  constexpr std::size_t kLongestChoice = 64;
  if (words.size() <= kLongestChoice && is_plain_word(words, "-_.@")) {
    ++words_;
    if (choices_.size() <= kMostChoices) choices_.emplace(words);
  }
  if (const auto url = words.starts_with("http") ? Url::parse(words) : std::nullopt) {
    policy::Hosts hosts;
    urls_ += hosts.add(url->host).empty() && hosts.match(words).yes() ? 1 : 0;
    if (hosts_.size() <= kMostChoices) hosts_.insert(url->host);
  }
  if (!words.starts_with('/') || !is_plain_word(words, "-_./ ") || text::contains(words, "..") ||
      text::contains(words, "//") || text::contains(words, "/./") || words.ends_with(' '))
    return;
  if (paths_++ == 0) folder_ = words.substr(0, words.find_last_of('/', words.size() - 2) + 1);
  while (!words.starts_with(folder_) || (words.size() == folder_.size() && folder_.size() > 1))
    folder_.resize(folder_.find_last_of('/', folder_.size() - 2) + 1);
}

std::vector<ArgumentUsage::Draft> ArgumentUsage::draft(std::string_view key, std::uint64_t calls) const {
  constexpr std::uint64_t kRepeats = 5;
  if (given_ < kFewestCalls) return {};
  if (numbers_ == calls && names_a_quantity(key))
    return {{"gte", "0", "never negative"},
            {"lte", fmt::format("{:.0f}", std::ceil(2 * largest_)), fmt::format("at most {}", largest_)}};
  if (urls_ == given_ && hosts_.size() <= kMostChoices && given_ >= kRepeats * hosts_.size())
    return {{"host_in", as_yaml_list(hosts_), fmt::format("all {} URLs", given_)}};
  if (paths_ == given_ && folder_.size() > 1)
    return {{"path_in", as_yaml_list({folder_ + "**"}), fmt::format("all {} paths", given_)}};
  if (words_ == given_ && choices_.size() <= kMostChoices && given_ >= kRepeats * choices_.size())
    return {{"in", as_yaml_list(choices_), fmt::format("all {} values", given_)}};
  return {};
}

}  // namespace callgate::insight
