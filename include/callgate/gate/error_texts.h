#pragma once

/// The words of errors that several layers give, so that a client reads the same on every transport.
namespace callgate::gate {

inline constexpr const char* kShuttingDown = "shutting down; connect again shortly";
inline constexpr const char* kShutDownUnanswered =
    "shutting down before the server answered; the call may or may not have run";
inline constexpr const char* kAccessWithdrawn = "your access was withdrawn; the call may or may not have run";
inline constexpr const char* kAnswerLost = "the server's answer was lost; the call may or may not have run";
inline constexpr const char* kAnswerTimedOut =
    "the server did not answer in time; the call may or may not have run";
inline constexpr const char* kSessionNeeded =
    "this needs a session; send an initialize request, and then its Mcp-Session-Id";
inline constexpr const char* kSessionUnknown = "the session is unknown; send a new initialize request";
inline constexpr const char* kSessionUnchecked =
    "this session cannot be checked until the state store is reachable; retry";
inline constexpr const char* kSessionEnded = "the session has ended; send a new initialize request";
inline constexpr const char* kSessionEndedUnanswered =
    "the session was ended; the call may or may not have run";
inline constexpr const char* kTimeoutReason = "callgate: timed out";

}  // namespace callgate::gate
