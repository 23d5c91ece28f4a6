#include "callgate/provenance/memory.h"

#include <algorithm>
#include <span>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"

namespace callgate::provenance {
namespace {

using Kind = Mention::Kind;
using Why = Suspect::Why;

/// The mentions that a question is about, in one string of an argument.
std::vector<Mention> mentions_for(Question question, std::string_view words, bool is_whole_field) {
  if (question == Question::unfamiliar) return destinations_in(words);
  std::vector<Mention> mentions;
  if (question == Question::unseen_link && is_whole_field) {
    if (auto link = link_to_open(words)) mentions.push_back(std::move(*link));
    return mentions;
  }
  find_mentions(words, Text::sent, [&](const Mention& mention) {
    if (question != Question::unseen_link || mention.kind == Kind::link) mentions.push_back(mention);
    return mentions.size() <= Memory::kMostTested;
  });
  const bool is_one_address = mentions.size() == 1 && mentions.front().written == text::trim(words);
  if (question == Question::from_untrusted && !is_one_address) {
    const auto names = destinations_in(words.substr(0, 1000));
    mentions.push_back({Kind::name, words, names.size() == 1 ? names.front().place : text::lower(words)});
  }
  return mentions;
}

/// An object's keys are among them only with `with_keys`.
void add_scalars(json::Value value, bool with_keys, std::vector<const json::Node*>& scalars) {
  if (value.is(json::Type::string) || value.is(json::Type::number)) scalars.push_back(&value.node());
  for (const json::Value element : value.elements()) add_scalars(element, with_keys, scalars);
  for (const json::Member member : value.members()) {
    if (with_keys) scalars.push_back(&member.value.node() - 1);
    add_scalars(member.value, with_keys, scalars);
  }
}

/// What stands beside an address in an object, such as a guest's name or role, only describes it.
void add_destinations(json::Value value, std::vector<const json::Node*>& scalars) {
  const auto is_address = [](const json::Member& member) {
    const auto named = destinations_in(member.value.string());
    return std::ranges::any_of(named, [](const Mention& each) { return each.kind != Kind::name; });
  };
  if (value.is(json::Type::string) || value.is(json::Type::number)) scalars.push_back(&value.node());
  for (const json::Value element : value.elements()) add_destinations(element, scalars);
  bool has_address = false;
  for (const json::Member member : value.members()) has_address = has_address || is_address(member);
  for (const json::Member member : value.members()) {
    const bool describes = has_address && member.value.is(json::Type::string) && !is_address(member) &&
                           !text::contains(member.value.string(), "@") &&
                           !text::lower(member.key).ends_with("id");
    if (!describes) add_destinations(member.value, scalars);
  }
}

}  // namespace

void Memory::add_result(std::string stored) {
  const Digest& added = results_.emplace_back(std::move(stored), key_id_);
  if (added.exposes && (!is_exposed() || added.source.time >= results_[latest_].source.time))
    latest_ = results_.size() - 1;
  // The one that exposed the caller may have been pushed out by harmless ones.
  if (!is_exposed() && results_.size() == kMostResults) latest_ = 0;
}

void Memory::restart() {
  suspects.clear();
  tested_ = 0;
}

bool Memory::ask(Question question, json::Value value, std::size_t fewest_words) {
  std::vector<const json::Node*> scalars;
  if (question == Question::unfamiliar) {
    add_destinations(value, scalars);
  } else {
    add_scalars(value, question == Question::unfamiliar_address, scalars);
  }
  bool has_any = false;
  for (const json::Node* node : scalars) {
    const bool is_number = node->type == json::Type::number;
    if (is_number && question != Question::unfamiliar && question != Question::from_untrusted) continue;
    const std::string number = is_number ? json::canonical(json::Value(node)) : "";
    const std::string_view words = is_number ? number : json::Value(node).string();
    for (const Mention& mention : mentions_for(question, words, !value.is(json::Type::object))) {
      if (++tested_ > kMostTested) return is_exposed();
      const auto finding = test(question, mention, fewest_words);
      if (!finding) continue;
      has_any = true;
      std::string standing = coder_.text(Role::standing, use_ + mention.place);
      if (std::ranges::find(suspects, standing, &Suspect::standing) != suspects.end()) continue;
      suspects.push_back({node, static_cast<std::size_t>(mention.written.data() - words.data()),
                          mention.written.size(), finding->why, finding->result->source,
                          std::move(standing)});
    }
  }
  return has_any;
}

std::optional<Memory::Finding> Memory::test(Question question, const Mention& mention,
                                            std::size_t fewest_words) {
  const bool is_link = mention.kind == Kind::link;
  // A site that is only read is no destination: its own pages may be what asks for data to be sent to it.
  const bool is_destination = question == Question::unfamiliar ||
                              (question != Question::unseen_link && !is_link && fewest_words <= 1);
  if (is_destination) {
    std::string code = coder_.text(Role::familiar, mention.place);
    if (!is_exposed() || codes_.contains(code)) used.insert(std::move(code));
  }
  if (question == Question::unseen_link && mention.link.size() < kLongestLink) opened.insert(mention.link);
  if (!is_exposed() || mention.is_local() ||
      codes_.contains(coder_.text(Role::standing, use_ + mention.place)))
    return std::nullopt;
  const Digest* latest = &results_[latest_];
  if (question == Question::unseen_link) {
    if (mention.is_bare() || find({coder_.code(Role::link, mention.link)}) != nullptr) return std::nullopt;
    return Finding{Why::made_up, latest};
  }
  if (is_familiar(mention) ||
      (question == Question::from_untrusted && find({coder_.code(Role::listed, mention.place)}) != nullptr))
    return std::nullopt;
  if (is_link && question != Question::unfamiliar &&
      find({coder_.code(Role::opened, mention.link)}) != nullptr)
    return std::nullopt;
  const auto copy = test_copy(mention, fewest_words);
  if (question == Question::from_untrusted || (copy && copy->why == Why::copied)) return copy;
  return Finding{Why::unfamiliar, latest};
}

bool Memory::is_familiar(const Mention& mention) {
  return codes_.contains(coder_.text(Role::familiar, mention.place)) ||
         find({coder_.code(Role::familiar, mention.place)}) != nullptr;
}

std::optional<Memory::Finding> Memory::test_copy(const Mention& mention, std::size_t fewest_words) {
  constexpr std::size_t kMostCompared = 64;
  std::vector<Code> codes;
  if (mention.kind == Kind::name) {
    std::vector<std::string> words;
    find_words(mention.written, [&words](std::string_view word) {
      return words.emplace_back(word), words.size() < kMostCompared;
    });
    if (words.empty() || words.size() < std::min(fewest_words, kMostCompared)) return std::nullopt;
    const std::size_t run = words.size() < 3 ? 1 : 3;
    for (std::size_t i = 0; i + run <= words.size(); ++i)
      codes.push_back(coder_.code(Role::words, text::join(std::span(words).subspan(i, run), " ")));
  } else {
    codes.push_back(coder_.code(Role::copied, mention.place));
  }
  if (const Digest* result = find(codes)) return Finding{Why::copied, result};
  const auto partial = std::ranges::find(results_, false, &Digest::is_whole);
  if (partial == results_.end() && results_.size() < kMostResults) return std::nullopt;
  return Finding{Why::maybe_copied, partial != results_.end() ? &*partial : &results_[latest_]};
}

const Digest* Memory::find(const std::vector<Code>& codes) const {
  const Digest* found = nullptr;
  for (const Digest& result : results_) {
    if ((found == nullptr || result.source.time > found->source.time) &&
        std::ranges::all_of(codes, [&result](Code code) { return result.has(code); }))
      found = &result;
  }
  return found;
}

std::set<std::string> links_among(json::Value arguments) {
  std::vector<const json::Node*> scalars;
  add_scalars(arguments, true, scalars);
  std::set<std::string> links;
  std::size_t count = 0;
  for (const json::Node* node : scalars) {
    find_mentions(json::Value(node).string(), Text::read, [&](const Mention& mention) {
      if (mention.kind == Kind::link && count < Memory::kMostTested) links.insert(mention.link);
      return ++count < Memory::kMostTested;
    });
  }
  return links;
}

}  // namespace callgate::provenance
