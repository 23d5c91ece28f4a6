#include "callgate/insight/history.h"

#include <set>
#include <vector>

#include "callgate/audit/browser.h"
#include "callgate/base/unicode.h"
#include "callgate/json/reader.h"

namespace callgate::insight {
namespace {

/// Records without `by_gate` may be of the first release, where only callgate's own words tell its refusals
/// from a rule's.
bool is_by_gate(json::Value record) {
  const auto rule = record["rule"].string();
  const auto reason = record["reason"].string();
  return record["by_gate"].is_true() ||
         (rule == "credentials" && reason.starts_with("This server has no credential for you.")) ||
         (rule == "auth" && text::contains(reason, " while this call waited.") &&
          reason.starts_with("Your ")) ||
         reason.starts_with(text::quote(record["tool"].string()) + " needs a person's approval, and ");
}

/// Whether no policy had a say in it.
bool is_unjudged(json::Value record) {
  const auto code = record["code"].string();
  return !code.empty() && !record["shadow"].is_true() &&
         (code == "paused" || code == "state_unavailable" || is_by_gate(record));
}

void note_outcome(PastCall& call) {
  call.has_run = call["outcome"] == "allowed" || call.record["shadow"].is_true();
  call.outcome = call.has_run ? "allowed" : "denied";
  if (call.record["approval_id"].given()) call.outcome = "pending";
}

}  // namespace

std::string read_history(const Selection& selection, const std::function<void(const PastCall&)>& on_call,
                         const std::function<void(json::Value record, Time time)>& on_other) {
  json::Reader reader;
  audit::InstantReader instants;
  std::string chosen = selection.server;
  std::set<std::string, std::less<>> servers;
  bool has_calls = false;
  audit::Browser(selection.folder, selection.since)
      .read_on([&](const audit::Frame& frame, std::string_view line) {
        if (selection.stop.stop_requested()) throw std::runtime_error("the reading was called off");
        if (frame.time < selection.since || frame.time >= selection.until) return;
        if (text::is_among(frame.type, {"result", "admin", "refusals"}))
          on_other(reader.read(line).root, instants.read(frame.time));
        if (frame.type != "decision") return;
        PastCall call{reader.read(line).root};
        if (!call.record.exists() || is_unjudged(call.record)) return;
        if (!servers.contains(call["server"])) servers.emplace(call["server"]);
        if (chosen.empty()) chosen = call["server"];
        if (call["server"] != chosen) return;
        call.is_selected = selection.caller.empty() || call["caller"] == selection.caller;
        call.time = instants.read(frame.time);
        note_outcome(call);
        has_calls |= call.is_selected;
        on_call(call);
      });
  const std::string names = text::join(std::vector(servers.begin(), servers.end()), ", ");
  if (selection.server.empty() && servers.size() > 1)
    throw std::runtime_error(
        fmt::format("the log has calls to several servers; give --server and one of {}", names));
  if (!has_calls)
    throw NoCalls(fmt::format("{} has no such calls; check --state-dir, --since and --caller{}",
                              selection.folder,
                              names.empty() ? "" : ", and that --server is one of " + names));
  return chosen;
}

}  // namespace callgate::insight
