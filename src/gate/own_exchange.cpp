#include "callgate/gate/own_exchange.h"

#include <fmt/format.h>

#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/outline.h"

namespace callgate::gate {

OwnExchange::OwnExchange(net::Loop& loop, Upstream& upstream, Judged message, Duration timeout,
                         std::size_t largest, Lease lease, Done done)
    : id_(message.id()),
      largest_(largest),
      lease_(std::move(lease)),
      report_(loop, [this, done = std::move(done)] { done(std::move(answer_)); }),
      deadline_(loop,
                [this, timeout] { end("the server did not answer within " + format_duration(timeout)); }) {
  deadline_.set(timeout);
  flow_ = upstream.send(std::move(message), *this);
}

void OwnExchange::end(std::string failure) {
  if (std::exchange(has_ended_, true)) return;
  answer_.failure = std::move(failure);
  report_.schedule();
}

void OwnExchange::on_head(ReplyHead head) {
  answer_.status = head.status;
  answer_.session = std::move(head.session);
}

void OwnExchange::on_piece(std::string_view piece) {
  const std::size_t size = message_.size() + piece.size();
  if (size > largest_) end("the server's answer is over " + format_size(largest_));
  if (!has_ended_ && !lease_.cover(size)) end(lease_.refusal().message);
  if (!has_ended_) message_ += piece;
}

void OwnExchange::on_message(std::string_view rest, const mcp::EventFields& /*fields*/) {
  on_piece(rest);
  const std::string message = std::exchange(message_, {});
  const auto outline = mcp::Outline::of(message);
  if (has_ended_ || !outline.is_response() || !json::Reader().well_formed(message)) return;
  if (outline.has_id(id_)) answer_.result = json::find_span(message, {"result"});
  answer_.error = json::find_span(message, {"error"});
  if (!answer_.result.empty()) end("");
  if (outline.has_error) on_end();
}

void OwnExchange::on_end() {
  end(fmt::format("the server answered HTTP {} with no JSON-RPC result", answer_.status));
}

void OwnExchange::on_failure(const Failure& failure) {
  if (!has_ended_) answer_.status = failure.status;
  end(failure.message);
}

}  // namespace callgate::gate
