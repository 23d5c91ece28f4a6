#pragma once

#include <functional>
#include <memory>
#include <string>

#include "callgate/gate/upstream.h"
#include "callgate/mcp/lines.h"

namespace callgate::upstream {

/// One channel that carries all messages to and from a server: a child's pipes, or an old-style stream and
/// its endpoint.
class Channel : public net::Flow {
 public:
  class Listener {
   public:
    virtual void on_message(mcp::MessageBuffer message) = 0;
    /// The last call.
    virtual void on_closed(const gate::Failure& failure) = 0;

   protected:
    ~Listener() = default;
  };
  /// Gets null if the message was taken. It may be called at once, and is not after the channel has closed.
  using Sent = std::function<void(const gate::Failure* failure)>;

  virtual void send(gate::Judged judged, Sent sent) = 0;
  /// The log calls the channel this.
  [[nodiscard]] virtual std::string label() const = 0;
};

/// `first` is the request that it is opened for. The listener is not called from within. Throws
/// std::runtime_error.
using OpenChannel =
    std::function<std::shared_ptr<Channel>(const gate::Request& first, Channel::Listener& listener)>;

}  // namespace callgate::upstream
