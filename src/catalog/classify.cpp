#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/owned.h"
#include "flow.h"
#include "verbs.h"

namespace callgate::catalog {
namespace {

/// The types of a schema or, where it is a choice, of its branches. `null` is left out.
std::vector<std::string> types_of(json::Value schema) {
  auto types = json::strings_of(schema["type"]);
  for (const char* choice : {"anyOf", "oneOf"}) {
    for (const json::Value branch : schema[choice].elements())
      std::ranges::copy(types_of(branch), std::back_inserter(types));
  }
  std::erase(types, "null");
  return types;
}

/// Whether it is a string or a list of them, or does not say.
bool may_be_text(json::Value schema) {
  const auto types = types_of(schema);
  if (types.empty() || text::is_among("string", types)) return true;
  if (schema["items"].exists()) return !schema["items"]["$ref"].exists() && may_be_text(schema["items"]);
  for (const char* choice : {"anyOf", "oneOf"}) {
    for (const json::Value branch : schema[choice].elements()) {
      if (branch["items"].exists() && may_be_text(branch)) return true;
    }
  }
  return false;
}

Parameter read_parameter(const json::Member& property, const std::vector<std::string>& required,
                         bool is_about_files) {
  const json::Value schema = property.value;
  Parameter parameter{std::string(property.key), text::join(types_of(schema), "|"),
                      std::string(schema["description"].string()), text::is_among(property.key, required)};
  const Words words = split_words(property.key);
  const std::string last = words.empty() ? "" : words.back();
  const bool is_number =
      text::contains(parameter.type, "number") || text::contains(parameter.type, "integer");
  constexpr std::array<std::string_view, 10> kPaths{"path",     "paths",     "file", "files", "filename",
                                                    "filepath", "directory", "dir",  "cwd",   "destination"};
  constexpr std::array<std::string_view, 9> kUrls{"url",  "urls",  "uri",  "endpoint", "webhook",
                                                  "link", "links", "href", "website"};
  const bool is_text = may_be_text(schema) && !schema["$ref"].exists();
  const bool is_attachment =
      last.starts_with("attachment") && !text::contains(text::lower(parameter.description), "base64");
  if (is_text && (text::is_among(last, kPaths) || is_attachment ||
                  (is_about_files && text::is_among(last, {"source", "src", "target"}))))
    parameter.holds = Parameter::Holds::path;
  if (is_text && (text::is_among(last, kUrls) || schema["format"].string() == "uri"))
    parameter.holds = Parameter::Holds::url;
  if (is_number && has_word("amount", words)) parameter.holds = Parameter::Holds::amount;
  return parameter;
}

void add_choices(json::Value schema, std::vector<std::string>& choices) {
  if (!schema.is(json::Type::object)) return;
  for (const auto* key : {"enum", "const"}) {
    for (std::string& choice : json::strings_of(schema[key])) choices.push_back(std::move(choice));
  }
  for (const auto* key : {"anyOf", "oneOf", "allOf"}) {
    for (const json::Value each : schema[key].elements()) add_choices(each, choices);
  }
  // A list of steps, each of some type.
  add_choices(schema["items"]["properties"]["type"], choices);
}

class Classifier {
 public:
  Classifier(Tool& tool, json::Value definition)
      : tool_(tool),
        definition_(definition),
        name_(split_words(tool.name)),
        sentence_(first_sentence(tool.description)) {}

  void run() {
    classify_by_words();
    for (const json::Member property : definition_["inputSchema"]["properties"].members())
      classify_by_parameter(property);
    classify_by_money();
    classify_by_hints();
    if (tool_.category == Category::other) tool_.evidence.emplace_back("nothing says what it does");
    note_reach();
    trace_flow(tool_, definition_, runs_anything_);
    tool_.severity = severity();
  }

 private:
  void raise(Category category, std::string why) {
    if (category < tool_.category) return;
    tool_.category = category;
    tool_.evidence.push_back(std::move(why));
  }

  void classify_by_words() {
    Verb named = verb_of_name(name_);
    Verb described = verb_of_sentence(sentence_);
    // In return_order, that verb says what the tool does.
    if (!name_.empty() && is_word_of("tells", name_.front()) && described.word.starts_with(name_.front()))
      described = {};
    describes_running_ = described.category == Category::execute;
    const bool ends_in_fact = !name_.empty() && is_word_of("fact", name_.back());
    const bool ends_in_reading =
        !name_.empty() && (ends_in_fact || verb_category(name_.back()) == Category::read);
    // As in deploy_status, where the description settles that the verb is a noun.
    const bool may_be_noun = named.is_weak || (ends_in_fact && named.category == Category::execute);
    if (named.changes() && may_be_noun && described.category == Category::read &&
        (ends_in_reading || named.word == name_.back()))
      named = {};
    if (is_word_of("vague", named.word) && !sentence_.empty() && described.category == Category::other)
      named = {};
    if (text::is_among("upload", name_) && (name_.back() == "url" || name_.back() == "link"))
      raise(Category::write, "it gives a place to upload to");
    if (named.category != Category::other)
      raise(named.category, fmt::format("its name has \"{}\"", named.word));
    // A name that reads outweighs a description that runs something to that end, or whose first word may be a
    // noun.
    const bool is_overridden = (named.category == Category::read && !named.is_weak &&
                                (described.is_weak || described.category == Category::execute)) ||
                               (named.changes() && (described.is_weak || described.word == "perform"));
    if (described.category != Category::other && !is_overridden)
      raise(described.category, fmt::format("its description says \"{}\"", described.word));
    if (tool_.category == Category::other && ends_in_fact && name_.size() <= 2 &&
        is_word_of("plain_fact", name_.back()))
      raise(Category::read, fmt::format("its name ends in \"{}\"", name_.back()));
    only_gets_ = named.category == Category::read && named.word != "query";
    exports_ = named.word == "download" || named.word == "export";
  }

  void classify_by_parameter(const json::Member& property) {
    const Words words = split_words(property.key);
    const std::string shown = text::quote(property.key);
    if (words.empty()) return;
    std::vector<std::string> choices;
    add_choices(property.value, choices);
    if (property.value["type"].string() == "boolean" && words.size() == 1 &&
        (words[0] == "delete" || words[0] == "remove"))
      raise(Category::destructive, fmt::format("it has the parameter {}", shown));
    for (const std::string& choice :
         is_word_of("operation", words.back()) ? choices : std::vector<std::string>()) {
      const Verb verb = verb_of_name(split_words(choice));
      const bool is_http_write = choice == "POST" || choice == "PUT" || choice == "PATCH";
      if (verb.changes() && verb.category > tool_.category && (!verb.is_weak || is_http_write || !only_gets_))
        raise(verb.category, fmt::format("its parameter {} can be {}", shown, text::quote(choice)));
    }
    const bool is_program = text::is_among(words.back(), {"code", "function", "expression"}) &&
                            tool_.category == Category::execute;
    const bool is_code = choices.empty() && (is_word_of("code", words.back()) || is_program);
    takes_code_ |= is_code;
    // A database's language seldom reaches the network.
    runs_anything_ |= is_code && !text::is_among(words.back(), {"sql", "statement"});
    if (is_code && (!only_gets_ || describes_running_))
      raise(Category::execute, fmt::format("its parameter {} takes a program", shown));
    const bool names_file = text::is_among(words.back(), {"path", "file", "dir", "directory", "to"});
    // A tool that reads may offer to save what it would return.
    const bool is_offer = tool_.category == Category::read && !exports_ && !is_required(property.key);
    if (names_file && !is_offer &&
        (has_word("destination", words) ||
         (exports_ &&
          (words.front() == "local" || definition_["inputSchema"]["properties"]["url"].exists()))))
      raise(Category::write, fmt::format("its parameter {} names a file to write", shown));
  }

  [[nodiscard]] bool is_required(std::string_view name) const {
    return text::is_among(name, json::strings_of(definition_["inputSchema"]["required"]));
  }

  void classify_by_money() {
    if (tool_.category <= Category::read || tool_.category == Category::financial) return;
    const bool has_amount = std::ranges::any_of(tool_.parameters, [](const Parameter& parameter) {
      return parameter.holds == Parameter::Holds::amount || parameter.name == "amount";
    });
    auto word = first_word_of("money", name_);
    if (word == "checkout" && !has_amount && !has_word("maybe_money", sentence_)) word = {};
    if (word.empty() && (has_amount || has_word("money", sentence_)))
      word = first_word_of("maybe_money", name_);
    if (word.empty() && text::is_among("send", name_) && (has_amount || text::is_among("transaction", name_)))
      word = "send";
    if (word.empty() && is_word_of("commit_money", verb_of_name(name_).word))
      word = first_word_of("commit_money", name_);
    if (word.empty()) return;
    // To cancel is to move money; to delete stays the graver class.
    if (tool_.category == Category::destructive && !text::is_among("cancel", name_)) return;
    tool_.category = Category::financial;
    tool_.evidence.push_back(fmt::format("it acts on money: \"{}\"", word));
  }

  /// A server's own word alone never lowers the risk.
  void classify_by_hints() {
    const json::Value hints = definition_["annotations"];
    const json::Value read_only = hints["readOnlyHint"];
    if (read_only.is_true() && tool_.category == Category::other && !name_.empty() &&
        is_word_of("view", name_.back()))
      raise(Category::read,
            fmt::format("its name ends in \"{}\", and its readOnlyHint is true", name_.back()));
    tool_.understates = read_only.is_true() && tool_.category > Category::read;
    if (read_only.is_true() && tool_.category != Category::read)
      tool_.evidence.emplace_back("its readOnlyHint is not taken on trust");
    // Servers say that a tool writes if it can save what it reads.
    const bool may_save = std::ranges::any_of(tool_.parameters, &Parameter::offers_to_save);
    if (read_only.is(json::Type::boolean) && !read_only.is_true() && tool_.category == Category::read &&
        !may_save)
      raise(Category::write, "its readOnlyHint is false");
    // The hint is true of whatever does more than add, and is MCP's default, so words that say what is done
    // outweigh it.
    const bool says_what_it_does =
        tool_.category > Category::read || (tool_.category == Category::read && may_save);
    if (hints["destructiveHint"].is_true() && !read_only.is_true() && !says_what_it_does)
      raise(tool_.category == Category::read ? Category::write : Category::other,
            "its destructiveHint is true");
  }

  void note_reach() {
    const bool takes_url = tool_.takes(Parameter::Holds::url);
    const bool gives = tool_.category == Category::read || tool_.category == Category::execute;
    tool_.reads_private = takes_code_ || (gives && !takes_url && has_word("private", name_));
    tool_.reads_untrusted = gives && (takes_url || has_word("untrusted", name_));
    tool_.sends_out =
        takes_url || ((tool_.category == Category::write || tool_.category == Category::execute) &&
                      has_word("outward", name_));
  }

  [[nodiscard]] Severity severity() const {
    switch (tool_.category) {
      case Category::read: return has_word("secret", name_) ? Severity::medium : Severity::low;
      case Category::write: return tool_.sends_out ? Severity::high : Severity::medium;
      case Category::execute: return takes_code_ ? Severity::critical : Severity::high;
      case Category::financial:
      case Category::destructive: return Severity::critical;
      case Category::other: break;
    }
    return Severity::medium;
  }

  Tool& tool_;
  json::Value definition_;
  Words name_;
  Words sentence_;
  bool only_gets_ = false;
  bool describes_running_ = false;
  bool exports_ = false;
  bool takes_code_ = false;
  bool runs_anything_ = false;
};

}  // namespace

Tool classify(std::string definition) {
  const json::Owned parsed = json::parse(definition);
  const json::Value root = parsed.value();
  if (root["name"].string().empty())
    throw std::runtime_error(
        fmt::format("a tool has no name, or repeats a key: {}; fix the server", text::quote(definition)));
  Tool tool{.name = std::string(root["name"].string()),
            .description = std::string(root["description"].string()),
            .definition = std::move(definition)};
  const auto required = json::strings_of(root["inputSchema"]["required"]);
  for (const json::Member property : root["inputSchema"]["properties"].members())
    tool.parameters.push_back(read_parameter(
        property, required, text::overlap(split_words(tool.name), std::array{"file", "files", "directory"})));
  Classifier(tool, root).run();
  return tool;
}

}  // namespace callgate::catalog
