#include "redactor.h"

#include <re2/re2.h>

#include <array>

#include "callgate/base/crypto.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/mcp/methods.h"
#include "callgate/secrets/detector.h"

namespace callgate::gate {
namespace {

/// Each level reads its whole text again, so deeper ones are masked whole.
constexpr int kDeepestScreened = 100;
/// The client must parse these or send them back as they are, and does not show them to the model.
constexpr std::array<std::string_view, 8> kOpaqueKeys{
    "lastModified", "requestState", "progressToken",       "nextCursor",
    "taskId",       "requestId",    mcp::kSubscriptionKey, mcp::kRelatedTaskKey};
/// What lies under these is not of MCP's own making.
constexpr std::array<std::string_view, 3> kDataKeys{"structuredContent", "data", "input"};

bool is_key(const json::Span& member, std::string_view key) {
  return text::equal_ignoring_case(member.key, key);
}

/// A host runs it, and does not show it to the model.
bool is_page_code(std::string_view contents) {
  return policy::is_page(json::unquote(json::find_span(contents, {"uri"}))) &&
         text::istarts_with(json::unquote(json::find_span(contents, {"mimeType"})), "text/html");
}

}  // namespace

Redactor::Redactor(std::string_view message, policy::Files files, const policy::Redaction& redaction)
    : files_(files), redaction_(redaction) {
  keep_links(message);
  std::string method;
  const auto members = json::member_spans(message);
  for (const json::Span& member : members) {
    if (!is_key(member, "method")) continue;
    judge_method(member.value);
    method = json::unquote(member.value);
  }
  for (const json::Span& member : members) {
    if (method == "notifications/resources/updated" && has_refused_uri(member.value) && !refusal)
      refusal = {policy::Code::denied, "resources"};
    if (member.key != "id" && member.key != "method" && member.key != "jsonrpc")
      visit(member.value, Within::protocol, 0);
  }
  if (!edits_.empty()) rewritten = json::splice(message, std::move(edits_));
}

void Redactor::keep_links(std::string_view message) {
  if (redaction_.empty() || !text::contains(message, R"("url")")) return;
  const auto keep = [this](std::string_view params) {
    if (json::find_span(params, {"mode"}) == R"("url")")
      links_.push_back(json::find_span(params, {"url"}).data());
  };
  const auto keep_if_asked = [&keep](std::string_view request) {
    if (json::unquote(json::find_span(request, {"method"})) == "elicitation/create")
      keep(json::find_span(request, {"params"}));
  };
  keep_if_asked(message);
  for (const json::Span& request : json::member_spans(json::find_span(message, {"result", "inputRequests"})))
    keep_if_asked(request.value);
  if (json::find_span(message, {"error", "code"}) == std::to_string(mcp::kUrlElicitationRequired))
    std::ranges::for_each(json::element_spans(json::find_span(message, {"error", "data", "elicitations"})),
                          keep);
  std::ranges::sort(links_);
}

void Redactor::mask_number(std::string_view number, std::string_view masked) {
  edits_.push_back({number, keeps_types_ ? "0" : json::quote(masked)});
}

void Redactor::judge_method(std::string_view literal) {
  if (refusal) return;
  refusal = policy::judge_method(files_, json::unquote(literal));
  if (refusal) refused_method = json::unquote(literal);
}

void Redactor::judge_requests(std::string_view requests) {
  for (const json::Span& request : json::member_spans(requests)) {
    for (const json::Span& part : json::member_spans(request.value)) {
      if (is_key(part, "method")) judge_method(part.value);
    }
  }
}

bool Redactor::has_refused_uri(std::string_view object) {
  constexpr std::size_t kMostReported = 100;
  for (const json::Span& member : json::member_spans(object)) {
    auto why = is_key(member, "uri") ? policy::judge_resource(files_, json::unquote(member.value),
                                                              {.page_of = std::nullopt, .is_embedded = true})
                                     : std::nullopt;
    if (why && withheld.size() < kMostReported) withheld.emplace_back(json::unquote(member.value), *why);
    if (why) return true;
  }
  return false;
}

/// Whether a search shows that reading a server's own container would change nothing. An operator's regular
/// expressions may be anchored, so they need each string by itself.
bool Redactor::is_plain(std::string_view container) const {
  static const RE2 kHasMore(R"((?i)\\|"(?:resource|blob))");
  return redaction_.regexes.empty() && !RE2::PartialMatch({container.data(), container.size()}, kHasMore) &&
         !(redaction_.secrets && secrets::may_hold_secret(container));
}

void Redactor::visit(std::string_view value, Within within, int depth) {
  if (value.empty()) return;
  const bool is_container = value.front() == '{' || value.front() == '[';
  if (within == Within::data && is_container && is_plain(value)) return;
  const bool is_number = text::is_digit(value.back());
  if (depth > kDeepestScreened) {
    edits_.push_back({value, json::quote(secrets::kMask)});
  } else if (within == Within::secret && is_number) {
    mask_number(value, secrets::kMask);
  } else if (value.front() == '{') {
    visit_object(value, within, depth + 1);
  } else if (value.front() == '[') {
    for (const auto element : json::element_spans(value)) visit(element, within, depth + 1);
  } else if (value.front() == '"') {
    visit_string(value, within, depth + 1);
  } else if (std::string number(value); within != Within::protocol && is_number && redaction_.apply(number)) {
    mask_number(value, number);
  }
}

void Redactor::visit_object(std::string_view object, Within within, int depth) {
  const auto members = json::member_spans(object);
  bool is_media = false;
  bool names_secret = within == Within::secret;
  // Servers copy their content into structuredContent, so resources are looked for there too.
  for (const json::Span& member : members) {
    names_secret |= (is_key(member, "name") || is_key(member, "key")) &&
                    secrets::names_a_secret(json::unquote(member.value));
    const std::string type = is_key(member, "type") ? json::unquote(member.value) : "";
    is_media |= type == "image" || type == "audio";
    if ((type == "resource_link" && has_refused_uri(object)) ||
        (is_key(member, "resource") && has_refused_uri(member.value))) {
      edits_.push_back({object, R"({"type":"text","text":"[A resource was withheld by the policy.]"})"});
      return;
    }
  }
  for (const json::Span& member : members) {
    if (within == Within::protocol) {
      visit_member(member, is_media, depth);
      continue;
    }
    if ((member.key == "blob" && visit_blob(member.value)) || (is_media && member.key == "data")) continue;
    visit_string(member.key_text, Within::data, depth);
    const bool is_secret = redaction_.secrets &&
                           (secrets::names_a_secret(member.key) || (names_secret && is_key(member, "value")));
    visit(member.value, is_secret ? Within::secret : Within::data, depth);
  }
}

void Redactor::visit_member(const json::Span& member, bool is_media, int depth) {
  if (text::is_among(member.key, kOpaqueKeys) || (is_media && member.key == "data")) return;
  if (is_key(member, "inputRequests")) judge_requests(member.value);
  if (member.key == "blob" && member.value.starts_with('"')) {
    if (!visit_blob(member.value))
      edits_.push_back({member.value, json::quote(crypto::to_base64(secrets::kMask))});
  } else if (is_key(member, "contents")) {
    visit_contents(member.value, depth);
  } else if (member.key == "_meta") {
    for (const json::Span& part : json::member_spans(member.value)) {
      const bool is_secret = redaction_.secrets && secrets::names_a_secret(part.key);
      if (!text::is_among(part.key, kOpaqueKeys))
        visit(part.value, is_secret ? Within::secret : Within::data, depth);
    }
  } else {
    keeps_types_ = member.key == "structuredContent";
    visit(member.value, text::is_among(member.key, kDataKeys) ? Within::data : Within::protocol, depth);
    keeps_types_ = false;
  }
}

void Redactor::visit_contents(std::string_view list, int depth) {
  if (!list.starts_with('[')) visit(list, Within::protocol, depth);
  for (const auto element : json::element_spans(list)) {
    if (has_refused_uri(element)) {
      edits_.push_back(
          {element, R"({"uri":"callgate:withheld","text":"[A resource was withheld by the policy.]"})"});
    } else if (!is_page_code(element)) {
      visit(element, Within::protocol, depth + 1);
    }
  }
}

void Redactor::visit_string(std::string_view literal, Within within, int depth) {
  if (redaction_.empty() || literal.size() <= 2 || std::ranges::binary_search(links_, literal.data())) return;
  std::string words = within == Within::secret ? std::string(secrets::kMask) : json::unquote(literal);
  bool changed = within == Within::secret;
  // Tools often give JSON as text, with escapes of its own.
  const auto inner = text::trim(words);
  const bool may_be_json = !changed && (inner.starts_with('{') || inner.starts_with('['));
  if (may_be_json && is_plain(words)) return;
  if (may_be_json && json::Reader().well_formed(inner)) {
    auto outer = std::exchange(edits_, {});
    const bool kept_types = std::exchange(keeps_types_, false);
    visit(inner, Within::data, depth + (kDeepestScreened / 10));
    keeps_types_ = kept_types;
    changed = !edits_.empty();
    if (changed) words = json::splice(words, std::move(edits_));
    edits_ = std::move(outer);
  }
  if (redaction_.apply(words) || changed) edits_.push_back({literal, json::quote(words)});
}

bool Redactor::visit_blob(std::string_view literal) {
  if (!literal.starts_with('"')) return false;
  if (redaction_.empty()) return true;
  std::string encoded = json::unquote(literal);
  std::erase_if(encoded, text::is_space);
  auto bytes = crypto::from_base64(encoded);
  if (!bytes) bytes = crypto::from_base64url(encoded.substr(0, encoded.find('=')));
  if (bytes && redaction_.apply(*bytes)) edits_.push_back({literal, json::quote(crypto::to_base64(*bytes))});
  return bytes.has_value();
}

}  // namespace callgate::gate
