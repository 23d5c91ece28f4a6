#include "callgate/mcp/message.h"

#include <nlohmann/json.hpp>

#include <set>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/json/fingerprint.h"
#include "callgate/json/owned.h"
#include "callgate/json/repair.h"
#include "callgate/json/writer.h"
#include "callgate/mcp/lists.h"
#include "callgate/mcp/outline.h"
#include "callgate/secrets/detector.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

using Theirs = nlohmann::json;

bool is_alike(json::Value ours, const Theirs& theirs) {
  const json::Node& node = ours.node();
  switch (ours.type()) {
    case json::Type::missing: return false;
    case json::Type::null: return theirs.is_null();
    case json::Type::boolean: return theirs == ours.is_true();
    case json::Type::string:
      return theirs.is_string() && theirs.get_ref<const std::string&>() == ours.string();
    case json::Type::number:
      if (node.form == json::Form::integer) return theirs.is_number_integer() && theirs == node.integer;
      if (node.form == json::Form::large_integer)
        return theirs.is_number_unsigned() && theirs == node.large_integer;
      return theirs.is_number_float() && (node.is_oversized() || theirs == node.real);
    default: break;
  }
  if (theirs.size() != ours.size() || (ours.is(json::Type::array) ? !theirs.is_array() : !theirs.is_object()))
    return false;
  std::size_t index = 0;
  for (const json::Value element : ours.elements()) {
    if (!is_alike(element, theirs.at(index++))) return false;
  }
  for (const json::Member member : ours.members()) {
    if (const auto found = theirs.find(member.key); found == theirs.end() || !is_alike(member.value, *found))
      return false;
  }
  return true;
}

/// nlohmann/json stops at a NUL, skips a byte order mark, and refuses what the slow path is for.
void compare_with_second_library(std::string_view input, const json::Reading& reading) {
  const bool is_comparable =
      input.find('\0') == std::string_view::npos && !input.starts_with(text::kByteOrderMark);
  if (!is_comparable) {
    require(reading.fault != json::Fault::none);
    return;
  }
  if (reading.fault == json::Fault::too_deep) return;
  std::vector<std::set<std::string>> keys;
  bool repeats = false;
  const auto watch = [&](int /*depth*/, Theirs::parse_event_t event, const Theirs& value) {
    if (event == Theirs::parse_event_t::object_start) keys.emplace_back();
    if (event == Theirs::parse_event_t::object_end) keys.pop_back();
    if (event == Theirs::parse_event_t::key)
      repeats = !keys.back().insert(value.get<std::string>()).second || repeats;
    return true;
  };
  const Theirs theirs = Theirs::parse(input, watch, false);
  if (theirs.is_discarded()) {
    const bool is_json = reading.fault == json::Fault::none || reading.fault == json::Fault::duplicate_key;
    require(!is_json || (reading.repaired && Theirs::accept(json::repair(input).text)));
  } else {
    require(repeats ? reading.fault == json::Fault::duplicate_key : is_alike(reading.root, theirs));
  }
}

void check_rewritings(std::string_view input, json::Value root) {
  const std::string canonical = json::canonical(root);
  require(json::canonical(json::parse(json::restyle(input, json::Layout::indented)).value()) == canonical);
  const auto fingerprint_of = [](json::Value value) {
    Buffer bytes;
    json::append_fingerprint(bytes, value);
    return fmt::to_string(bytes);
  };
  require(fingerprint_of(root) == fingerprint_of(json::parse(canonical).value()));
  if (const auto spelt = json::spell_out(input)) require(json::parse(*spelt).value().exists());
  require(json::Reader().well_formed(secrets::masked_json(root)));
  for (const json::Span& member : json::member_spans(input))
    require(json::canonical(json::parse(member.value).value()) == json::canonical(root[member.key]));
  if (const auto page = mcp::ListPage::in(input, mcp::kLists.front())) {
    const json::Owned result =
        json::parse(page->with_only([](const auto& tool) { return tool.name == "read"; }));
    require(result.value().exists());
    for (const json::Value tool : result.value()["result"]["tools"].elements())
      require(tool["name"].string() == "read");
  }
}

void check_message(std::string_view input) {
  json::Reader reader;
  // As a body is read: in place, with other bytes after it.
  std::string roomy = std::string(input).append(kReadAhead, '"');
  roomy.resize(input.size());
  const json::Reading reading =
      reader.read(input.size() % 2 == 0 ? json::Source(input) : json::Source(roomy));
  compare_with_second_library(input, reading);
  const auto outline = mcp::Outline::of(input);
  if (reading.fault == json::Fault::none) {
    check_rewritings(input, reading.root);
    require(!reading.root["result"]["tools"].exists() || (outline.has_result && outline.lists.any()));
  }
  const mcp::Message message = mcp::read_message(reader, input);
  if (message.error) return;
  require(outline.complete() && outline.method() == message.method);
  require(message.kind != mcp::Kind::request || outline.id() == message.id);
}

}  // namespace

Target message_target() {
  return {
      "messages",
      check_message,
      {R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"r\u0065ad","arguments":{"a":[1.5e3,-0,true,null],"password":"\ud83d\ude00"}}})",
       R"({"jsonrpc":"2.0","id":"a\\","result":{"tools":[{"name":"wipe"}, {"name":"read","x":18446744073709551615}],"nextCursor":"é"}})",
       R"({"id":123456789012345678901234567890,"jsonrpc":"2.0","method":"ping","params":{"_meta":{"a":"\ud83d","b":1e999}}})",
       R"([{"a":1,"\u0061":2}] )"}};
}

}  // namespace callgate::fuzz
