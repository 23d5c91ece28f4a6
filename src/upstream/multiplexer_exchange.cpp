#include "multiplexer.h"

namespace callgate::upstream {

void Multiplexer::Exchange::cancel() {
  if (std::exchange(sink, nullptr) == nullptr) return;
  if (const auto owner = owner_.lock()) owner->on_left(*this);
}

void Multiplexer::Exchange::set_paused(bool now_paused) {
  if (std::exchange(paused, now_paused) == now_paused) return;
  unread = 0;
  if (const auto owner = owner_.lock()) owner->pressure_.schedule();
}

void Multiplexer::Exchange::begin_stream() {
  if (sink != nullptr && !std::exchange(streaming, true))
    sink->on_head({.body = gate::Body::events, .session = session});
}

void Multiplexer::Exchange::notify(std::string_view message) {
  begin_stream();
  if (sink != nullptr) sink->on_message(message, {.name = "message"});
}

void Multiplexer::Exchange::answer(int status, std::string_view response) {
  if (streaming) {
    notify(response);
  } else if (sink != nullptr) {
    sink->on_head({.status = status, .length = response.size(), .session = session});
    if (sink != nullptr) sink->on_message(response, {});
  }
  end();
}

void Multiplexer::Exchange::answer_around_id(std::string_view before, std::string_view after) {
  // The gate reads the start of a result before it lets the rest pass, and copies no more than that.
  constexpr std::size_t kStart = 8 * kKiB;
  if (sink != nullptr && !streaming)
    sink->on_head({.length = before.size() + id.text().size() + after.size()});
  for (const auto part : {before, id.text(), after}) {
    if (sink != nullptr) sink->on_piece(part.substr(0, kStart));
    if (sink != nullptr && part.size() > kStart) sink->on_piece(part.substr(kStart));
  }
  if (sink != nullptr)
    sink->on_message({}, streaming ? mcp::EventFields{.name = "message"} : mcp::EventFields());
  end();
}

void Multiplexer::Exchange::end() {
  if (sink != nullptr) std::exchange(sink, nullptr)->on_end();
}

void Multiplexer::Exchange::fail(const gate::Failure& failure) {
  if (sink != nullptr) std::exchange(sink, nullptr)->on_failure(failure);
}

}  // namespace callgate::upstream
