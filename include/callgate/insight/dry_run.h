#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgate/approval/pause.h"
#include "callgate/gate/admission.h"
#include "callgate/json/reader.h"
#include "callgate/json/tree.h"
#include "callgate/store/store.h"

namespace callgate::insight {

/// A call that is only imagined.
struct DryCall {
  std::string tool;
  json::Value args;
  identity::Caller caller = identity::kAnonymous;
  std::string session = "1";
  Time time;
  /// A person approves it, if it needs that.
  bool approved = false;

  /// That the caller has already.
  std::vector<std::string> marks;
  /// Untrusted texts that it has read, and destinations that it used before those.
  std::vector<std::string> read;
  std::vector<std::string> familiar;
  /// What the tool returns, as text.
  std::string result;
  /// With any of these, it stands for every call that differs from it only there.
  policy::Unknowns::Facts unknown;

  void call_as(const std::string& name) {
    caller.id = caller.name = name;
    caller.kind =
        name == identity::kAnonymous.name ? identity::Caller::Kind::anonymous : identity::Caller::Kind::grant;
  }
};

/// Reads a call's arguments as the proxy would, into `reader`. Throws std::invalid_argument if it would
/// refuse them unjudged.
json::Value read_arguments(std::string_view text, json::Reader& reader);

/// One server of a daemon, whose pauses, counts, marks and memories a dry run starts from.
struct Live {
  std::string server;
  gate::Terms terms;
  /// It is only read. Null if there is none yet.
  store::Store* store = nullptr;
  std::vector<approval::Pause> pauses;
  /// How the server describes a tool just now, or why it does not. It may be empty.
  std::function<gate::event::ToolsFetched(const std::string& tool)> definition_of;
  /// What the caller gets for want of a credential of its own for the server.
  std::optional<policy::Refusal> lack_of_credentials;
  /// Whether the audit log can be written.
  bool can_record = true;
};

/// What would become of one call, and why.
struct Verdict {
  std::optional<policy::Refusal> refusal;
  std::vector<policy::Step> steps;
  /// Why a person would be asked, a sentence for each value that is suspect.
  std::vector<std::string> reasons;
  /// Steps point into the policy, which must outlive them, and into this one of the caller's.
  std::shared_ptr<const policy::Policy> narrowing;
  /// What the files in shadow mode would have refused a live call with.
  std::optional<policy::Refusal> in_shadow;
  /// Those of the call's unknown facts by which a real call may fare worse.
  policy::Unknowns unknowns;

  static Verdict on(const policy::Policy& policy, const DryCall& call, std::optional<Live> live = {});

  /// As the audit log has it.
  [[nodiscard]] std::string_view outcome() const;
  /// What the call would get, without the steps and the reasons.
  [[nodiscard]] json::Tree summary_json() const;
  [[nodiscard]] json::Tree to_json() const;
};

json::Tree step_json(const policy::Step& step);

/// Drives the proxy's own Admission, with a store in memory that starts empty. Files in shadow mode count as
/// enforced, unless it is live.
class DryRun {
 public:
  /// How the world answers an admission.
  struct Circumstances {
    Time time;
    /// A person approves the call, if it needs that.
    bool approves = false;
    /// Without one, the tool is taken to be as it was pinned, and to require nothing.
    std::optional<policy::Definition> definition;
    /// The call is from the audit log.
    bool is_recorded = false;
    policy::Unknowns* unknowns = nullptr;
  };

  struct Result {
    std::optional<policy::Refusal> refusal;
    /// The rule that asked for the approval that it has used.
    std::optional<std::string> approved_under;
    gate::Reservation reservation;
    std::unique_ptr<gate::FollowedResult> followed;
    /// Whether the caller had read untrusted content, if a rule has asked.
    std::optional<bool> is_exposed;
    std::vector<std::string> reasons;
    std::optional<policy::Refusal> in_shadow;
  };

  explicit DryRun(const policy::Policy& policy, std::optional<Live> live = {})
      : policy_(policy), live_(std::move(live)) {}

  /// A call that passes stays charged.
  Verdict run(const DryCall& call);

  Result admit(const gate::Subject& subject, const gate::Party& party, const Circumstances& circumstances,
               std::vector<policy::Step>* steps = nullptr);
  [[nodiscard]] store::MemoryStore& store() { return store_; }

 private:
  const policy::Policy& policy_;
  std::optional<Live> live_;
  store::MemoryStore store_;
};

}  // namespace callgate::insight
