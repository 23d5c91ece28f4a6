#pragma once

#include <map>
#include <string>

#include "callgate/json/writer.h"
#include "stage.h"

namespace callgate::router {

class Link;

/// A call from a client with a session to a server without. When the server answers that it needs input, this
/// puts the questions to the client, and sends the call again with the answers. The gate charges such rounds
/// once.
class AskingCall final : public Stage, public Linked<AskingCall> {
 public:
  /// `call` must outlive the flow.
  AskingCall(Link& link, const Call& call, Receiver& receiver);

  void start();
  [[nodiscard]] bool has_asked(const mcp::Id& question) const { return keys_.contains(question.key()); }
  void take_answer(const mcp::Id& question, const Response& answer);
  void cancel() override;

 private:
  void on_response(Response response) override;
  void ask(std::string_view requests);
  void fail(const std::string& why);
  void on_timer();

  Link& link_;
  const Call& call_;
  /// The server's key for each open question, by the key of its id.
  std::map<std::string, std::string> keys_;
  json::Members answers_;
  /// The JSON text that the next round echoes, or empty.
  std::string state_;
  int rounds_ = 0;
  net::Clock::time_point gives_up_;
  net::Timer timer_;
};

}  // namespace callgate::router
