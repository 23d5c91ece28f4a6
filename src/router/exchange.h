#pragma once

#include "callgate/gate/transport.h"
#include "stage.h"

namespace callgate::router {

class Client;
class Link;

/// Answers with one message, or with none.
void reply(gate::ReplySink& sink, gate::ReplyHead head, std::string_view message);
void refuse(gate::ReplySink& sink, const mcp::Id& id, const mcp::Error& error);

/// One of a client's requests or streams, for as long as it is open. It writes the reply, as a stream if
/// anything comes before the response.
class Exchange final : public Stage, public Linked<Exchange> {
 public:
  Exchange(Client& client, gate::ReplySink& sink, mcp::Id id, bool takes_stream);

  /// The flow may have answered already.
  void attach(net::FlowPtr flow);
  void on_response(Response response) override;

  [[nodiscard]] const mcp::Id& id() const { return id_; }
  /// Its reply is a stream, whatever the client has said that it accepts.
  void insist_on_stream();

  /// A cancellation must be sent on this link, unless it is null.
  Link* link = nullptr;

 private:
  void on_message(Message message) override;
  void on_keep_alive() override;
  void on_position(const std::string& event, const std::string& retry) override;
  void cancel() override;
  void begin_stream();
  [[nodiscard]] int status_of(const Response& response) const;

  Client& client_;
  /// It is null once the reply has ended.
  gate::ReplySink* sink_;
  mcp::Id id_;
  bool takes_stream_;
  bool is_stream_ = false;
};

}  // namespace callgate::router
