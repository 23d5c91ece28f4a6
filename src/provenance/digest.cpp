#include "callgate/provenance/digest.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"
#include "callgate/json/reader.h"
#include "callgate/json/writer.h"
#include "callgate/provenance/mentions.h"
#include "fields.h"

namespace callgate::provenance {
namespace {

using json::Type;

std::string header(const Source& source, bool exposes, bool is_whole, std::string_view key_id) {
  json::Members members;
  members.number("v", Digest::kFormat).text("server", source.server).text("tool", source.tool);
  members.number("at", source.time.time_since_epoch().count())
      .flag("exposes", exposes)
      .flag("whole", is_whole);
  return members.text("key", key_id).object() + "\n";
}

class Digester {
 public:
  Digester(Trust trust, const CallLinks& links, Coder& coder) : trust_(trust), links_(links), coder_(coder) {
    for (const std::string& link : links.opened) {
      add_place(Role::link, link);
      add_place(Role::opened, link);
      note_host(std::string_view(link).substr(0, link.find_first_of("/?#")));
    }
  }

  /// MCP's own framing, down to the texts and data within it.
  void read_message(json::Value value) {
    for (const json::Value element : value.elements()) read_message(element);
    for (const auto [key, part] : value.members()) {
      if (key == "blob" || (key == "data" && value["mimeType"].given())) {
        // A model can read a picture or a document, and callgate cannot.
        exposes = true;
      } else if (key == "structuredContent" || key == "data") {
        read_record(part, Field::other, false);
      } else if (!part.is(Type::string)) {
        if (key != "_meta") read_message(part);
      } else if (!text::is_among(
                     key, {"type", "mimeType", "jsonrpc", "id", "resultType", "requestState", "role"})) {
        read_text(part.string(), key == "text" && !value["uri"].given());
      }
    }
  }

  std::string codes() {
    std::ranges::sort(codes_);
    codes_.erase(std::ranges::unique(codes_).begin(), codes_.end());
    std::string all;
    for (const Code code : codes_) all.append(spell(code).data(), kCodeSize);
    return all;
  }

  bool exposes = false;
  bool is_whole = true;

 private:
  /// Fewer words than these, in one text and in a whole result, can hardly instruct a model.
  static constexpr std::size_t kShortestSentence = 5;
  static constexpr std::size_t kFewestWords = 8;

  void read_text(std::string_view words, bool may_be_records) {
    const auto inner = text::trim(words);
    if (may_be_records && (inner.starts_with('{') || inner.starts_with('['))) {
      // Its escapes must be undone, whoever wrote it.
      if (const json::Value root = inner_reader_.read(inner).root; root.exists()) {
        read_record(root, Field::listed, false);
        return;
      }
    }
    read_untrusted(words);
  }

  void read_record(json::Value value, Field field, bool is_from_stranger) {
    if (places_ == Digest::kMostPlaces && word_codes_ == Digest::kMostWords) return;
    // Instructions can be spelt in keys and numbers too.
    exposes |= trust_ == Trust::untrusted && !value.is(Type::array);
    if (value.is(Type::string)) read_field(value.string(), field, is_from_stranger);
    for (const json::Value element : value.elements()) read_record(element, field, is_from_stranger);
    if (!value.is(Type::object)) return;
    const bool reads_fields = trust_ == Trust::records && places_ < Digest::kMostPlaces;
    is_from_stranger |= reads_fields && fields_.is_from_stranger(value);
    for (const auto [key, part] : value.members()) {
      // Data may stand in a key, as in a map from addresses to rights.
      if (key.size() > kLongestKey ||
          std::ranges::any_of(key, [](char c) { return c == '@' || c == '.' || c == ' '; }))
        read_field(key, field, is_from_stranger);
      const Field named = reads_fields ? fields_.named(key) : Field::other;
      const Field inner = field == Field::author ? field : named;
      read_record(part, inner, is_from_stranger);
    }
  }

  void read_field(std::string_view words, Field field, bool is_from_stranger) {
    constexpr std::size_t kLongestParty = 200;
    std::size_t count = 0;
    if (field == Field::other || field == Field::folder || trust_ != Trust::records ||
        words.size() > kLongestParty) {
      read_untrusted(words);
      return;
    }
    for (const Mention& party : destinations_in(words)) {
      if (party.kind == Mention::Kind::name)
        find_words(party.written, [&count](auto /*word*/) { return ++count > 0; });
      if (count >= (field == Field::listed ? 3 : kShortestSentence) || party.kind == Mention::Kind::link) {
        read_untrusted(words);
        return;
      }
      if (field == Field::listed) {
        all_words_ += 1;
        exposes |= all_words_ >= kFewestWords;
        add_place(party.kind == Mention::Kind::name ? Role::listed : Role::copied, party.place);
      } else if (field == Field::party && !is_from_stranger) {
        add_place(Role::familiar, party.place);
      } else if (party.kind == Mention::Kind::address) {
        add_place(Role::copied, party.place);
      }
    }
  }

  void read_untrusted(std::string_view words) {
    if (places_ < Digest::kMostPlaces)
      find_mentions(words, Text::read, [this](const Mention& each) { return add(each); });
    std::size_t count = 0;
    std::string run;
    find_words(words, [&](std::string_view word) {
      if (++count > 3) run.erase(0, run.find(' ') + 1);
      run.append(count > 1 ? " " : "").append(word);
      if (!words_.contains(word) && add_words(word)) words_.emplace(word);
      return count < 3 ? word_codes_ < Digest::kMostWords : add_words(run);
    });
    // Scripts without spaces have long words.
    all_words_ += std::max(count, words.size() / 24);
    exposes |= count >= kShortestSentence || all_words_ >= kFewestWords ||
               (trust_ == Trust::untrusted && !words.empty()) || !is_whole;
  }

  bool add(const Mention& mention) {
    if (mention.kind == Mention::Kind::path) {
      const auto link =
          host_.empty() ? std::nullopt : link_to_open(joined_.assign(host_).append(mention.written));
      return !link || add_link(link->link);
    }
    if (mention.kind == Mention::Kind::link) add_link(mention.link);
    if (mention.kind == Mention::Kind::link) note_host(mention.place);
    return mention.place == std::exchange(last_place_, mention.place) ||
           add_place(Role::copied, mention.place);
  }

  void note_host(std::string_view host) {
    constexpr std::size_t kLongestHost = 260;
    if (host_.empty() && host.size() <= kLongestHost) host_ = host;
  }

  bool add_link(const std::string& link) {
    // A link in HTML is opened with its entities undone.
    const std::string plain =
        text::contains(link, "&amp;") ? boost::replace_all_copy(link, "&amp;", "&") : "";
    if (link.size() > kLongestLink / 2 || links_.written.contains(link) || links_.written.contains(plain))
      return true;
    if (!plain.empty()) add_place(Role::link, plain);
    return add_place(Role::link, link);
  }

  /// These are false once there is no more room.
  bool add_place(Role role, std::string_view place) {
    return add_code(role, place, places_, Digest::kMostPlaces);
  }
  bool add_words(std::string_view words) {
    return add_code(Role::words, words, word_codes_, Digest::kMostWords);
  }

  bool add_code(Role role, std::string_view value, std::size_t& count, std::size_t most) {
    if (count == most) return false;
    codes_.push_back(coder_.code(role, value));
    is_whole &= ++count < most;
    return count < most;
  }

  static constexpr std::size_t kLongestKey = 32;

  Trust trust_;
  const CallLinks& links_;
  Coder& coder_;
  json::Reader inner_reader_;
  Fields fields_;
  std::vector<Code> codes_;
  std::unordered_set<std::string, text::Hash, std::equal_to<>> words_;
  std::size_t places_ = 0;
  std::size_t word_codes_ = 0;
  std::size_t all_words_ = 0;
  /// The page's host, for its links that begin with `/`.
  std::string host_;
  std::string last_place_;
  std::string joined_;
};

}  // namespace

std::string Digest::unread(const Source& source) {
  return header(source, true, false, "");
}

std::string Digest::of(std::string_view response, Trust trust, const CallLinks& links, const Source& source,
                       Coder& coder) {
  json::Reader reader;
  const json::Value message = reader.read(response).root;
  if (!message.is(Type::object)) return unread(source);
  Digester digester(trust, links, coder);
  digester.read_message(message);
  return header(source, digester.exposes || !digester.is_whole, digester.is_whole, coder.key_id()) +
         digester.codes();
}

Digest::Digest(std::string stored, std::string_view key_id)
    : stored_(std::move(stored)), codes_start_(stored_.size()) {
  const auto line = std::string_view(stored_).substr(0, stored_.find('\n'));
  thread_local json::Reader reader;
  const json::Value fields = reader.read(line).root;
  source = {std::string(fields["server"].string()), std::string(fields["tool"].string()),
            Time(Duration(fields["at"].whole_number().value_or(0)))};
  if (fields["v"].whole_number() != kFormat || fields["key"].string() != key_id ||
      line.size() == stored_.size())
    return;
  exposes = fields["exposes"].is_true();
  is_whole = fields["whole"].is_true();
  codes_start_ = line.size() + 1;
}

bool Digest::has(Code code) const {
  const auto codes = std::string_view(stored_).substr(codes_start_);
  const auto wanted = spell(code);
  return std::ranges::binary_search(
      std::views::iota(std::size_t{0}, codes.size() / kCodeSize), std::string_view(wanted.data(), kCodeSize),
      {}, [codes](std::size_t i) { return codes.substr(i * kCodeSize, kCodeSize); });
}

}  // namespace callgate::provenance
