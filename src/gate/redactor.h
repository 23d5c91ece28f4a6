#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/json/spans.h"
#include "callgate/policy/sections.h"

namespace callgate::gate {

/// Masks a server's message and withholds the resources in it that are refused. Every other byte stays as it
/// is.
class Redactor {
 public:
  /// `message` is well formed.
  Redactor(std::string_view message, policy::Files files, const policy::Redaction& redaction);

  /// Nothing, if there was nothing to change.
  std::optional<std::string> rewritten;
  /// Why it must not be delivered at all: for its method, for one that it asks for, or for the resource that
  /// it is about.
  std::optional<policy::Refusal> refusal;
  std::string refused_method;
  /// Each resource that was taken out of it, and why.
  std::vector<std::pair<std::string, policy::Refusal>> withheld;

 private:
  /// In protocol, keys have MCP's meanings. In data they are the server's own.
  enum class Within : std::uint8_t { protocol, data, secret };

  void judge_method(std::string_view literal);
  void judge_requests(std::string_view requests);
  [[nodiscard]] bool is_plain(std::string_view container) const;
  void visit(std::string_view value, Within within, int depth);
  void visit_object(std::string_view object, Within within, int depth);
  void visit_member(const json::Span& member, bool is_media, int depth);
  void visit_contents(std::string_view list, int depth);
  void visit_string(std::string_view literal, Within within, int depth);
  /// False if it is not Base64.
  bool visit_blob(std::string_view literal);
  bool has_refused_uri(std::string_view object);
  void keep_links(std::string_view message);
  void mask_number(std::string_view number, std::string_view masked);

  policy::Files files_;
  const policy::Redaction& redaction_;
  std::vector<json::Edit> edits_;
  /// Where the links of URL elicitations begin. A person opens those, and the model is not shown them.
  std::vector<const char*> links_;
  /// Within `structuredContent`, whose types a schema may fix.
  bool keeps_types_ = false;
};

}  // namespace callgate::gate
