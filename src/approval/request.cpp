#include "callgate/approval/request.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "callgate/approval/reasons.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/secrets/detector.h"

namespace callgate::approval {
namespace {

using State = store::Approval::State;

/// The members of `params` beside the name and the arguments, as an object.
std::string other_params(const store::Approval& request) {
  return json::without(request.params, {"name", "arguments"});
}

}  // namespace

std::string about(const store::Approval& request, std::string_view field) {
  return json::unquote(json::find_span(request.about, {field}));
}

std::string_view written_arguments(const store::Approval& request) {
  const auto arguments = json::find_span(request.params, {"arguments"});
  return arguments.starts_with('{') ? arguments : "{}";
}

std::string arguments_json(const store::Approval& request, Detail detail) {
  const auto arguments = written_arguments(request);
  if (request.params.empty() || (detail == Detail::masked && arguments.size() > kLargestAnnounced)) return {};
  json::Reader reader;
  return detail == Detail::whole ? json::restyle(arguments, json::Layout::one_line)
                                 : secrets::masked_json(reader.read(arguments).root);
}

std::vector<store::Approval> pending_among(std::vector<store::Approval> requests) {
  std::erase_if(requests, [](const store::Approval& request) { return request.state != State::pending; });
  std::ranges::sort(requests, {}, [](const auto& request) { return std::tie(request.created, request.id); });
  return requests;
}

json::Tree summary_json(const store::Approval& request) {
  json::Tree shown{{"id", request.id}, {"state", store::to_string(request.state)}};
  for (const auto* field : {"server", "caller", "address", "tool", "rule"})
    shown[field] = about(request, field);
  const auto approvers = json::find_span(request.about, {"approvers"});
  shown["approvers"] = json::verbatim(approvers.empty() ? "[]" : approvers);
  shown["created"] = format_instant(request.created);
  shown["expires"] = format_instant(request.expires);
  if (request.state != State::pending)
    shown.update({{"by", request.by}, {"decided", format_instant(request.decided)}, {"note", request.note}});
  return shown;
}

json::Tree to_json(const store::Approval& request, Detail detail) {
  json::Tree shown = summary_json(request);
  const std::string arguments = arguments_json(request, detail);
  shown["why"] = json::array_of(Reason::of(request), [&](Reason reason) {
    // What the arguments mask, or have no room for, is not given away here.
    if (detail != Detail::whole && !text::contains(arguments, reason.value)) reason.value.clear();
    return reason.sentence();
  });
  shown["arguments"] = json::verbatim(arguments.empty() ? "null" : arguments);
  if (detail == Detail::whole)
    shown["other_params"] = json::verbatim(json::restyle(other_params(request), json::Layout::one_line));
  return shown;
}

std::string describe_call(const store::Approval& request) {
  if (request.params.empty()) return "Its arguments have been erased.";
  std::string words = fmt::format(
      "{} with {}", json::restyle(json::find_span(request.params, {"name"}), json::Layout::one_line),
      json::restyle(written_arguments(request), json::Layout::indented));
  if (const std::string other = other_params(request); other != "{}")
    words += "\nand also " + json::restyle(other, json::Layout::one_line);
  return words;
}

std::string describe(const store::Approval& request, Time now) {
  const auto line = [](std::string_view label, const std::string& value) {
    return fmt::format("{:<9}{}\n", label, text::printable(value));
  };
  std::string words =
      line("Request", fmt::format("{}, {}", request.id, store::to_string(request.state))) +
      line("Server", about(request, "server")) +
      line("Caller", fmt::format("{} at {}", about(request, "caller"), about(request, "address"))) +
      line("Tool", about(request, "tool")) + line("Rule", about(request, "rule")) +
      line("Expires", fmt::format("{} (in {})", TimeZone().format(request.expires),
                                  format_duration(request.expires - now)));
  for (const Reason& reason : Reason::of(request)) words += line("Why", reason.sentence());
  if (request.state != State::pending) {
    words += line("Decided", fmt::format("by {} at {}{}", request.by, TimeZone().format(request.decided),
                                         request.note.empty() ? "" : ": " + request.note));
  }
  return words + "\n" + describe_call(request) + "\n";
}

json::Members audit_record(const store::Approval& request) {
  json::Members record;
  record.text("type", "approval").text("approval_id", request.id);
  record.text("server", about(request, "server"))
      .text("caller", about(request, "caller"))
      .text("tool", secrets::mask_name(about(request, "tool")));
  record.text("outcome", store::to_string(request.state)).text("rule", about(request, "rule"));
  if (request.state == State::pending) return record.text("expires", format_instant(request.expires));
  return record.text("by", request.by).text("note", secrets::mask(request.note));
}

}  // namespace callgate::approval
