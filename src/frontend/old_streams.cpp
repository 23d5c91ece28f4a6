#include "callgate/frontend/old_streams.h"

#include "old_stream.h"

namespace callgate::frontend {

std::optional<mcp::Error> OldStreams::deliver(const std::string& id, gate::Request request) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second->caller->id != request.caller->id) {
    return mcp::Error{404, mcp::kInvalidRequest, "the session is unknown; open a new stream with GET /sse"};
  }
  const auto entry = found->second;
  if (entry->waiting >= kMostWaiting) {
    return mcp::Error{429, mcp::kInternalError,
                      "too many of this session's messages are waiting; read its stream, and retry"};
  }
  ++entry->waiting;
  entry->mailbox.post([entry, request = std::make_shared<gate::Request>(std::move(request))] {
    if (entry->stream != nullptr) entry->stream->receive(std::move(*request));
  });
  return std::nullopt;
}

void OldStreams::drain() {
  const std::lock_guard lock(mutex_);
  draining_ = true;
  for (const auto& each : entries_) {
    each.second->mailbox.post([entry = each.second] {
      if (entry->stream != nullptr) entry->stream->drain();
    });
  }
}

void OldStreams::disconnect(const identity::CallerTest& is_meant) {
  const std::lock_guard lock(mutex_);
  for (const auto& each : entries_) {
    if (!is_meant(*each.second->caller)) continue;
    each.second->mailbox.post([entry = each.second] {
      if (entry->stream != nullptr) entry->stream->end_soon();
    });
  }
}

}  // namespace callgate::frontend
