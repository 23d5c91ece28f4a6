#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "callgate/gate/completion.h"
#include "callgate/gate/reservation.h"
#include "callgate/gate/stored_memory.h"
#include "callgate/gate/tasks.h"

/// The events that an Admission takes, and the actions that it asks for.
namespace callgate::gate {

/// A message that does not go on is answered with nothing, a refusal or an error.
struct NoAnswer {};
using Ending = std::variant<NoAnswer, policy::Refusal, mcp::Error>;

/// The word for a decision in records, metrics and spans. `refusal` is null for a message that is allowed.
inline std::string_view outcome_of(const policy::Refusal* refusal) {
  return refusal != nullptr ? refusal->outcome() : "allowed";
}

/// What the audit log says of a message that goes on.
struct Verdict {
  /// What the files in shadow mode would have refused it with.
  std::optional<policy::Refusal> in_shadow;
  bool has_shadow = false;
  /// The caller's marks, if a rule has read them.
  std::optional<std::vector<std::string>> marks;
  /// Whether the caller had read untrusted content, if a rule has asked.
  std::optional<bool> is_exposed;
  std::optional<store::Approval> approval;
  /// It passed only because limits are waived.
  bool is_uncounted = false;
};

/// What governs the reply to a message that goes on.
struct ReplyRules {
  std::shared_ptr<const policy::Policy> policy;
  policy::Redaction redaction;
  /// It is null unless the request asks to complete a URI.
  std::unique_ptr<Completion> completion;
  /// Null unless the answer is to be digested.
  std::unique_ptr<FollowedResult> followed;
};

/// Proof that a message was let through. Only an Admission can make one.
class Admitted {
 public:
  Admitted(Admitted&&) = default;
  Admitted& operator=(Admitted&&) = default;

 private:
  friend class Admission;
  explicit Admitted() = default;
};

namespace event {

struct Start {
  std::optional<TaskQuery> tasks;
};
struct StoreAnswered {
  const store::Outcome& outcome;
};
struct CredentialsFetched {};
struct ToolsFetched {
  /// Absent if the list did not come, or if there is no server to ask.
  std::optional<policy::Definition> definition;
  /// Why the list did not come, or empty.
  std::string failure;
};
/// How the request for approval stands. It comes again and again while the call waits.
struct Polled {
  enum class Request : std::uint8_t { pending, decided, expired };
  Request request;
};
/// The call may wait for approval no longer.
struct Deadline {};
struct Recorded {
  bool is_written;
};
/// The client has left or cancelled, or the gate gives the message up.
struct Stop {
  Ending ending;
};

}  // namespace event

using Event = std::variant<event::Start, event::StoreAnswered, event::CredentialsFetched, event::ToolsFetched,
                           event::Polled, event::Deadline, event::Recorded, event::Stop>;

/// The pointers in an action last until the admission is next resumed.
namespace action {

struct Wait {};
/// StoreAnswered must follow, even after the end.
struct AskStore {
  store::Operation operation;
};
/// CredentialsFetched follows.
struct FetchCredentials {};
/// ToolsFetched follows.
struct FetchTools {
  /// The name of the tool that is wanted, or the URI of the page.
  std::string name;
  bool is_page = false;
};
/// Polled or Deadline follows.
struct AwaitApproval {
  const policy::Refusal* refusal;
  const store::Approval* request;
  bool may_ask_client;
};
/// Recorded follows.
struct Record {
  const Verdict* verdict;
};
/// An admission ends with one Forward or one End.
struct Forward {
  Admitted admitted;
  Reservation reservation;
  ReplyRules rules;
  /// What the files in shadow mode would have refused it with, if no Record came before.
  const policy::Refusal* unrecorded;
};
struct End {
  Ending ending;
  /// It is to be refunded before the client is answered.
  Reservation reservation;
  /// False if the refusal has its record already, or cannot get one.
  bool needs_record = true;
};
/// The store has charged the call after its End.
struct Refund {
  Reservation reservation;
};

}  // namespace action

using Action =
    std::variant<action::Wait, action::AskStore, action::FetchCredentials, action::FetchTools,
                 action::AwaitApproval, action::Record, action::Forward, action::End, action::Refund>;

}  // namespace callgate::gate
