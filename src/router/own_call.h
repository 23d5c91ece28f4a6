#pragma once

#include <functional>

#include "stage.h"

namespace callgate::router {

class Link;

/// A request that callgate makes in a client's name, one at a time.
class OwnCall final : Receiver {
 public:
  /// It may start the next request, or destroy this object.
  using Done = std::function<void(Response response)>;

  explicit OwnCall(Link& link);

  /// Sends `message` as it is, in the server's revision. It fails unless it is answered within `timeout`.
  void post(const Message& message, Duration timeout, Done done);
  /// Sends a request in the client's revision, once the link is open.
  void send(std::string_view method, std::string_view params, Done done);
  void cancel();

  [[nodiscard]] bool is_under_way() const { return done_ != nullptr; }

 private:
  void on_message(Message message) override;
  void on_response(Response response) override;

  Link& link_;
  Done done_;
  net::FlowPtr flow_;
  net::Timer deadline_;
};

}  // namespace callgate::router
