#include "own_call.h"

#include "link.h"

namespace callgate::router {

OwnCall::OwnCall(Link& link)
    : link_(link), deadline_(link.loop(), [this] {
        on_response(Response::of({504, mcp::kInternalError, "the server did not answer in time"}));
      }) {}

void OwnCall::post(const Message& message, Duration timeout, Done done) {
  done_ = std::move(done);
  deadline_.set(timeout);
  flow_ = link_.post(message, Call{.sender = link_.client().sender}, *this);
}

void OwnCall::send(std::string_view method, std::string_view params, Done done) {
  const ClientState& client = link_.client();
  done_ = std::move(done);
  flow_ =
      link_.send({{link_.new_id(), std::string(method),
                   client.profile.is_stateless() ? client.profile.with_meta(params) : std::string(params)},
                  client.sender},
                 *this);
}

void OwnCall::cancel() {
  done_ = nullptr;
  deadline_.cancel();
  flow_.reset();
}

void OwnCall::on_message(Message message) {
  link_.events.dispatch(std::move(message));
}

void OwnCall::on_response(Response response) {
  const Done done = std::move(done_);
  cancel();
  done(std::move(response));
}

}  // namespace callgate::router
