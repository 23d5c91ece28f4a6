#include "tool_fetch.h"

#include <utility>

#include "callgate/json/reader.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/outline.h"

namespace callgate::gate {

ToolFetch::ToolFetch(Gate& gate, const Request& call, std::string version, Done done)
    : upstream_(gate.upstream()),
      own_messages_(std::move(version), call.session.value_or("")),
      id_prefix_("callgate-" + gate.context().recorder.new_id()),
      largest_(gate.settings().max_message),
      lease_(gate.budget()),
      done_(std::move(done)),
      deadline_(gate.loop(), [this] { fail(504, "it did not come in time"); }),
      step_(gate.loop(), [this] { step(); }) {
  own_messages_.act_for(call);
  deadline_.set(gate.settings().timeout);
  step_.schedule();
}

void ToolFetch::step() {
  flow_.reset();
  if (pages_ == kMostPages && cursor_) result_.failure = {.message = "it does not end"};
  if (result_.failure || (pages_ > 0 && !cursor_)) {
    const Done done = std::move(done_);
    done(Result(std::move(result_)));
    return;
  }
  id_ = mcp::Id::from_text(json::quote(fmt::format("{}-{}", id_prefix_, ++pages_)));
  is_waiting_ = true;
  flow_ = upstream_.send(own_messages_.list("tools/list", id_, cursor_), *this);
}

void ToolFetch::fail(int status, std::string why) {
  if (!std::exchange(is_waiting_, false)) return;
  result_.failure = {status, std::move(why)};
  step_.schedule();
}

void ToolFetch::on_piece(std::string_view piece) {
  size_ += piece.size();
  if (size_ > largest_ || !lease_.cover(size_)) fail(502, "it is too large to hold");
  if (is_waiting_) message_ += piece;
}

void ToolFetch::on_message(std::string_view rest, const mcp::EventFields& /*fields*/) {
  on_piece(rest);
  const std::string message = std::exchange(message_, {});
  const auto outline = mcp::Outline::of(message);
  if (!is_waiting_ || !outline.has_result || !outline.has_id(id_) || !json::Reader().well_formed(message))
    return;
  const auto result = json::find_span(message, {"result"});
  for (const auto tool : json::element_spans(json::find_span(result, {"tools"})))
    result_.tools.emplace_back(tool);
  const std::string next = json::unquote(json::find_span(result, {"nextCursor"}));
  cursor_ = next.empty() ? std::nullopt : std::optional(next);
  is_waiting_ = false;
  step_.schedule();
}

void ToolFetch::on_end() {
  fail(status_, fmt::format("the server answered HTTP {} with no list", status_));
}

}  // namespace callgate::gate
