#pragma once

#include <optional>
#include <string>

#include "callgate/json/value.h"
#include "callgate/mcp/id.h"
#include "callgate/store/operations.h"

/// `ask: client`: a request for approval as an elicitation.
///
/// The question carries a signed token, as its id or as `requestState`. So any process can take the answer,
/// and nobody who was not asked can give one.
namespace callgate::approval {

inline constexpr std::string_view kTokenPrefix = "callgate-ask.";
/// A call that takes more to show goes to the queue, since a dialog would not show all of it.
inline constexpr std::size_t kLongestQuestion = 8 * kKiB;

/// Whether a client's capabilities include forms.
bool can_be_asked(json::Value capabilities);

/// The members of an elicitation, without id or braces. Nothing if it would be too long.
std::optional<std::string> question(const store::Approval& request);
/// The question as a request, for revisions in which a server sends those.
std::string as_request(std::string_view question, const std::string& token);
/// The question as the call's result, for revisions in which a server sends no requests.
std::string as_result(std::string_view question, const std::string& token, const mcp::Id& call);

/// The answer within a call's `inputResponses`.
json::Value answer_in(json::Value params);
/// What an elicitation's result decides. One that was dismissed, or left empty, decides nothing.
std::optional<store::Approval::State> read_answer(json::Value result);
/// The call as it was before the client added the answer.
std::string without_answer(std::string_view call);

}  // namespace callgate::approval
