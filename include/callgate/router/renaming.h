#pragma once

#include <string>
#include <string_view>

#include "callgate/router/names.h"

/// Where names stand in messages, and how they are changed there at a merged URL.
namespace callgate::router {

/// From one server, for a client. Text and structured content stay as they are.
void show(Response& response, const Names& names);
/// A question's id also gets the tag of the server's session, since the next session may use that id again.
void show(Message& message, const Names& names, std::string_view session_tag);
/// Members of the wrong type are mended or left out, since clients reject a whole list for one.
std::string shown_entry(std::string_view entry, const mcp::ListKind& kind, const Names& names);

/// False for a question about the client's own tasks, among which are its answers to other servers.
bool may_show(const Message& message);

/// The id or progress token that a server gave its question. It is absent if the question was another
/// server's, or another session's.
mcp::Id own_id(const mcp::Id& shown, const Names& names, std::string_view session_tag);
/// A client's params or result, in which the related task has its own id again.
std::string with_own_task(std::string object, const Names& names);

}  // namespace callgate::router
