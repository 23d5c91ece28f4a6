#pragma once

#include <string>

#include "callgate/json/tree.h"
#include "callgate/json/writer.h"
#include "callgate/store/operations.h"

/// A request for approval, as people and their tools are shown it.
namespace callgate::approval {

/// A field of what the store keeps in `about`: server, caller, caller_id, address, tool or rule.
std::string about(const store::Approval& request, std::string_view field);

enum class Detail : std::uint8_t {
  whole,   ///< for the approver
  masked,  ///< for what leaves the machine: secrets are masked, and large arguments left out
};
inline constexpr std::size_t kLargestAnnounced = 16 * kKiB;

inline constexpr std::size_t kLongestNote = 2000;

/// Those that wait for a person, oldest first.
std::vector<store::Approval> pending_among(std::vector<store::Approval> requests);

/// The request without its call.
json::Tree summary_json(const store::Approval& request);
json::Tree to_json(const store::Approval& request, Detail detail);
/// The call's arguments as their sender wrote them, or `{}`.
std::string_view written_arguments(const store::Approval& request);
/// The request's arguments alone. Empty if they are left out.
std::string arguments_json(const store::Approval& request, Detail detail);

/// All of the call that would be sent, on several lines, with nothing invisible.
std::string describe_call(const store::Approval& request);
/// Who asks, why and until when, and then the call.
std::string describe(const store::Approval& request, Time now);

/// The audit record of a request as it now stands.
json::Members audit_record(const store::Approval& request);

}  // namespace callgate::approval
