#pragma once

#include <functional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

#include "callgate/gate/party.h"
#include "callgate/gate/subject.h"

/// Past traffic, from the audit log.
namespace callgate::insight {

struct Selection {
  std::string folder;
  /// Instants as records have them.
  std::string since;
  std::string until;
  /// Empty for the only one that there is.
  std::string server;
  /// Empty for all.
  std::string caller;
  /// Ends the reading early, with an exception.
  std::stop_token stop;
};

struct NoCalls : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A decision on what a client asked for, or with `from` on what a server sent.
struct PastCall {
  json::Value record;
  Time time;
  /// What became of it, whatever files in shadow mode said: `allowed`, `pending` if it was put to a person,
  /// or `denied`.
  std::string_view outcome;
  bool has_run = false;
  /// False for a call of another caller than the selected one.
  bool is_selected = true;

  [[nodiscard]] std::string_view operator[](std::string_view field) const { return record[field].string(); }
};

/// Whether a decision's record has all that `path` leads to.
bool is_recorded(const policy::Path& path, json::Value record);

/// Who made the call that `record` decided, as far as it says.
identity::Caller caller_in(json::Value record);

gate::Subject subject_of(const PastCall& call);
/// The first path that the files' rules for this call read, and that its record lacks; or null.
const policy::Path* find_unrecorded(policy::Files files, const PastCall& call, const gate::Party& party);

/// Gives each caller's calls to `on_call`, and `result` and `admin` records to `on_other`, in order of time.
/// Returns the server's name. Throws NoCalls, or std::runtime_error if there is no one server.
std::string read_history(const Selection& selection, const std::function<void(const PastCall&)>& on_call,
                         const std::function<void(json::Value record, Time time)>& on_other);

}  // namespace callgate::insight
