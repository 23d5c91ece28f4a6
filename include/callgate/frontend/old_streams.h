#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "callgate/gate/transport.h"
#include "callgate/mcp/replies.h"
#include "callgate/net/loop.h"

namespace callgate::frontend {

class OldStream;

/// The open streams of the old HTTP+SSE transport. A client's POSTs may come on any thread.
class OldStreams {
 public:
  /// Messages of one client that were accepted and have yet to go to the gate.
  static constexpr std::size_t kMostWaiting = 1024;

  /// Hands a message to its stream's thread, or says why not.
  std::optional<mcp::Error> deliver(const std::string& id, gate::Request request);
  /// Ends each stream once its requests are answered.
  void drain();
  /// Ends these callers' streams now.
  void disconnect(const identity::CallerTest& is_meant);

 private:
  friend class OldStream;

  struct Entry {
    identity::CallerPtr caller;
    net::Mailbox mailbox;
    /// Only the stream's own thread may use it. It is null once the stream has closed.
    OldStream* stream;
    std::atomic<std::size_t> waiting{0};
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  bool draining_ = false;
};

}  // namespace callgate::frontend
