#include "reply_writer.h"

#include <utility>

namespace callgate::gate {
template <typename Step, typename... Parts>
void ReplyWriter::emit(Step step, Parts&&... parts) {
  if (is_paused()) {
    waiting_.emplace_back([this, step, ... kept = Kept<Parts>(parts)] {
      if (client_ != nullptr) std::invoke(step, *client_, kept...);
    });
  } else if (client_ != nullptr) {
    std::invoke(step, *client_, std::forward<Parts>(parts)...);
  }
}

void ReplyWriter::resume_output() {
  if (--pauses_ > 0) return;
  for (const auto& step : std::exchange(waiting_, {})) step();
}

void ReplyWriter::send_head(ReplyHead&& head) {
  if (has_head()) return;
  body_ = head.body;
  emit(&ClientSink::on_head, std::move(head));
}

void ReplyWriter::send_piece(std::string_view piece) {
  emit(&ClientSink::on_piece, piece);
}

void ReplyWriter::send_message(std::string_view rest, const mcp::EventFields& fields) {
  if (fields.id) last_event_ = *fields.id;
  emit(&ClientSink::on_message, rest, fields);
}

void ReplyWriter::send_comment(std::string_view comment) {
  if (!is_paused()) emit(&ClientSink::on_comment, comment);
}

void ReplyWriter::say(int status, std::string_view message) {
  send_head({.status = status, .length = message.size()});
  send_message(message, {.name = "message"});
}

void ReplyWriter::fail(const mcp::Id& id, const Failure& failure) {
  const std::string message = mcp::error_reply(id, {failure.status, failure.code, failure.message});
  ReplyHead head{.status = failure.status, .length = message.size(), .was_turned_away = !failure.sent};
  if (!failure.challenge.empty()) head.headers.add("WWW-Authenticate", failure.challenge);
  send_head(std::move(head));
  say(failure.status, message);
}

void ReplyWriter::cut() {
  emit(&ClientSink::on_cut);
}

void ReplyWriter::end() {
  emit([this](ClientSink& client) {
    disconnect();
    client.on_end();
  });
}

}  // namespace callgate::gate
