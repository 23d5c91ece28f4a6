#include "exchange.h"

#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"
#include "client.h"

namespace callgate::router {

namespace {

bool is_withdrawal(const Response& response) {
  return response.headers && response.headers->find("WWW-Authenticate") == gate::kInvalidTokenChallenge;
}

}  // namespace

void reply(gate::ReplySink& sink, gate::ReplyHead head, std::string_view message) {
  head.length = message.size();
  sink.on_head(std::move(head));
  sink.on_message(message, {});
  sink.on_end();
}

void refuse(gate::ReplySink& sink, const mcp::Id& id, const mcp::Error& error) {
  log::info("refused a message with {} ({}): {}", error.status, error.code, error.message);
  reply(sink, {.status = error.status}, mcp::error_reply(id, error));
}

Exchange::Exchange(Client& client, gate::ReplySink& sink, mcp::Id id, bool takes_stream)
    : client_(client), sink_(&sink), id_(std::move(id)), takes_stream_(takes_stream) {}

void Exchange::attach(net::FlowPtr flow) {
  if (sink_ != nullptr) follow(std::move(flow));
}

void Exchange::insist_on_stream() {
  takes_stream_ = true;
  begin_stream();
}

void Exchange::begin_stream() {
  if (!std::exchange(is_stream_, true)) sink_->on_head({.body = gate::Body::events});
}

void Exchange::on_message(Message message) {
  if (sink_ == nullptr || (!takes_stream_ && !message.id)) return;
  begin_stream();
  sink_->on_message(message.text(), {.name = "message"});
}

void Exchange::on_keep_alive() {
  if (sink_ == nullptr || !takes_stream_) return;
  begin_stream();
  sink_->on_comment("keep-alive");
}

void Exchange::on_position(const std::string& event, const std::string& retry) {
  if (sink_ == nullptr || !takes_stream_) return;
  begin_stream();
  sink_->on_message({}, {.id = event, .retry = retry});
}

/// In a session a 404 says that the session is lost, and at a merged URL one server's trouble is not the
/// URL's.
int Exchange::status_of(const Response& response) const {
  if (response.status == 200 || !response.result.empty()) return 200;
  const ClientState& client = client_.state();
  if (!response.is_refusal()) return client.group->merges && !is_withdrawal(response) ? 200 : response.status;
  if (!client.profile.is_stateless()) return 200;
  return response.status == 404 && response.error_code() != mcp::kMethodNotFound ? 200 : response.status;
}

void Exchange::on_response(Response response) {
  if (sink_ == nullptr) return;
  const auto alive = shared_from_this();
  const bool is_answered = id_ && !(response.result.empty() && response.error.empty());
  if (!is_answered) begin_stream();
  gate::ReplySink& sink = *std::exchange(sink_, nullptr);
  follow({});
  client_.on_ended(*this, is_answered);
  if (is_stream_) {
    if (is_answered) sink.on_message(response.text(id_), {.name = "message"});
    sink.on_end();
    return;
  }
  gate::ReplyHead head{.status = status_of(response)};
  if (response.headers && head.status != 200) {
    for (const auto [name, value] : *response.headers) {
      if (!text::iequals(name, mcp::kVersionHeader)) head.headers.add(name, value);
    }
  }
  reply(sink, std::move(head), response.text(id_));
}

void Exchange::cancel() {
  if (std::exchange(sink_, nullptr) == nullptr) return;
  Stage::cancel();
  client_.on_ended(*this, false);
}

}  // namespace callgate::router
