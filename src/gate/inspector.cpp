#include "inspector.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/gate/http_rules.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/lists.h"

namespace callgate::gate {
namespace {

/// How much of a streamed message is read before its first byte is let go.
constexpr std::size_t kPreview = 4 * kKiB;
constexpr std::string_view kUnfilterable =
    "the server's list is malformed, so it cannot be filtered; fix the server";

/// Once a message is known to be a tool's result, reading on would cost more than relaying it.
void outline_unless_content(mcp::Outline& outline, std::string_view bytes, const ReplyHead& head) {
  for (std::size_t at = 0; at < bytes.size() && (!outline.has_content || head.may_end_at_close);
       at += kPreview) {
    outline.feed(bytes.substr(at, kPreview));
  }
}

/// Whether a message with no result may pass on a list's stream, where a broken one could be the list.
bool is_harmless(std::string_view message, const mcp::Outline& outline) {
  return text::trim(message).empty() ||
         ((outline.is_response() || !outline.method().empty()) && json::Reader().well_formed(message));
}

}  // namespace

Inspector::Inspector(net::Loop& loop, Owner& owner, ReplyWriter& out, Account account,
                     std::size_t max_message)
    : owner_(owner), out_(out), max_message_(max_message), lease_(account), buffer_timer_(loop, [this] {
        begin_passing();
      }) {}

void Inspector::on_head(ReplyHead head) {
  head_ = std::move(head);
  if (head_.body != Body::events) {
    if (expected_.is_endless && !head_.length && may_pass()) buffer_timer_.set(kBufferTime);
    return;
  }
  out_.send_head(std::move(head_));
  head_ = {.body = Body::events};
}

/// Some servers put a result on the wrong stream when a client reuses an id, so a list is known by its shape
/// too.
bool Inspector::may_be_list(const mcp::Outline& outline) const {
  return ((outline.lists & expected_.needs.lists).any() && !outline.has_content) || outline.is_batch;
}

bool Inspector::may_pass() const {
  if (expected_.list.any() || expected_.needs.screens_answer || expected_.needs.reads_answer ||
      must_buffer_ || (expected_.needs.screens && expected_.is_endless))
    return false;
  if (expected_.is_endless) return head_.body == Body::json && head_.status < 300;
  const bool is_result = head_.body == Body::events || (head_.body == Body::json && head_.status < 300);
  return is_result && expected_.id && (expected_.is_call || !expected_.is_private);
}

void Inspector::on_piece(std::string_view piece) {
  if (stopped_) return;
  if (passing_) {
    pass(piece);
    return;
  }
  if (!buffer(piece) || !may_pass()) return;
  const bool is_json = head_.body == Body::json;
  if (buffered_.size() > kBufferLimit ||
      (is_json && head_.length > kBufferLimit && buffered_.size() >= kPreview)) {
    begin_passing();
  } else if (is_json && !head_.length && !buffer_timer_.is_set()) {
    buffer_timer_.set(kBufferTime);
  }
}

bool Inspector::buffer(std::string_view piece) {
  const std::size_t size = buffered_.size() + piece.size();
  if (size <= max_message_ && lease_.cover(size)) {
    buffered_ += piece;
    return true;
  }
  // A result that need not be buffered can still stream.
  if (may_pass()) begin_passing();
  if (passing_) {
    pass(piece);
  } else if (size > max_message_) {
    owner_.on_bad_reply({.message = fmt::format(
                             "a message from the server is too large to inspect; raise --max-message, now {}",
                             format_size(max_message_))});
  } else if (!expected_.is_call) {
    const auto [status, why] = lease_.refusal();
    owner_.on_bad_reply({status, why});
  } else {
    owner_.on_bad_reply(
        {.message = "the server has answered, so the call has run, but there is no room to inspect its "
                    "answer; have fewer large answers open at once, or raise --max-buffered"});
  }
  return false;
}

void Inspector::begin_passing() {
  buffer_timer_.cancel();
  auto outline = std::make_unique<mcp::Outline>();
  outline_unless_content(*outline, buffered_, head_);
  const bool may_be_answer =
      head_.body == Body::json || (outline->has_result && (!outline->id() || outline->has_id(expected_.id)));
  must_buffer_ = may_be_list(*outline) || (expected_.needs.screens && !may_be_answer);
  if (must_buffer_) return;
  passing_ = std::move(outline);
  out_.send_head(ReplyHead(head_));
  out_.send_piece(buffered_);
  discard(buffered_);
  lease_.release();
}

void Inspector::pass(std::string_view piece) {
  if (outline_passing(piece)) out_.send_piece(piece);
}

/// False if the message turns out to be a list, of which no tool has then been let go.
bool Inspector::outline_passing(std::string_view piece) {
  outline_unless_content(*passing_, piece, head_);
  if (!may_be_list(*passing_)) return true;
  owner_.on_bad_reply({.message = "a list came where it could not be held to be filtered; retry"});
  return false;
}

void Inspector::on_message(std::string_view rest, const mcp::EventFields& fields) {
  if (stopped_) return;
  buffer_timer_.cancel();
  if (!passing_ && (!buffered_.empty() || owner_.needs_time(rest))) {
    if (buffer(rest)) {
      inspect_buffered(fields);
    } else if (passing_ && !stopped_) {
      finish_passing({}, fields);
    }
  } else if (passing_) {
    finish_passing(rest, fields);
  } else {
    inspect(rest, fields);
  }
  must_buffer_ = false;
}

void Inspector::inspect_buffered(const mcp::EventFields& fields) {
  if (!suspended_ && owner_.needs_time(buffered_)) {
    suspended_ = std::make_unique<mcp::EventFields>(fields);
    owner_.prepare(buffered_);
    return;
  }
  const std::string whole = std::exchange(buffered_, {});
  inspect(whole, fields);
  lease_.release();
}

void Inspector::resume() {
  if (!stopped_) inspect_buffered(*suspended_);
  suspended_.reset();
  if (stopped_) stop();
}

bool Inspector::is_reply(const mcp::Outline& outline) const {
  return owes_answer() &&
         (head_.body != Body::events || (outline.is_response() && outline.has_id(expected_.id)));
}

void Inspector::finish_passing(std::string_view rest, const mcp::EventFields& fields) {
  if (!outline_passing(rest)) return;
  if (head_.may_end_at_close && !passing_->complete()) {
    owner_.on_bad_reply({.message = "the server's answer was cut short; the call may or may not have run"});
    return;
  }
  const auto outline = std::move(passing_);
  if (outline->is_response() || head_.body == Body::json) {
    // The id may lie beyond what was read; on its own stream, a result is then taken for the answer.
    const bool is_answer =
        owes_answer() && (head_.body == Body::json || outline->has_id(expected_.id) || !outline->id());
    answered_ = answered_ || is_answer;
    owner_.before_response({}, *outline, is_answer);
  } else {
    owner_.on_server_message(*outline);
  }
  deliver(rest, fields);
}

mcp::Lists Inspector::lists_to_filter(const mcp::Outline& outline) const {
  if (!outline.has_result) return {};
  const mcp::Lists found = outline.lists & expected_.needs.lists;
  if (!owes_answer() || !outline.has_id(expected_.id)) return found;
  return outline.has_content ? expected_.list : expected_.list | found;
}

std::optional<std::string> Inspector::filter(std::string_view response, mcp::Lists lists) {
  std::optional<std::string> filtered;
  for (const mcp::ListKind& kind : mcp::kLists) {
    if ((lists & only(kind.list)).none()) continue;
    filtered = owner_.filter_list(filtered ? *filtered : response, kind);
    if (!filtered) break;
  }
  return filtered;
}

void Inspector::inspect(std::string_view message, const mcp::EventFields& fields) {
  const auto outline = mcp::Outline::of(message);
  const bool single = head_.body != Body::events;
  if (outline.is_batch && (!single || !expected_.id || head_.status < 300)) {
    inspect_batch(message, fields);
    return;
  }
  if ((!expected_.needs.screens && !expected_.needs.observes && !expected_.is_endless) ||
      text::trim(message).empty()) {
    inspect_screened(message, outline, fields);
    return;
  }
  const Screened screened = owner_.screen(message, outline, is_reply(outline));
  if (stopped_) return;
  if (!screened.is_unreadable && !screened.dropped_for) {
    inspect_screened(screened.rewritten ? *screened.rewritten : message,
                     screened.rewritten ? mcp::Outline::of(*screened.rewritten) : outline, fields);
  } else if (screened.is_unreadable && owes_answer() && head_.status < 400 &&
             (single || outline.is_response())) {
    owner_.on_bad_reply(
        {.message = "the server's answer is not JSON, so it cannot be inspected; the call may have run"});
  } else if (single) {
    inspect_screened({}, {}, fields);
  } else {
    skip(fields);
  }
}

void Inspector::inspect_screened(std::string_view message, const mcp::Outline& outline,
                                 const mcp::EventFields& fields) {
  const bool single = head_.body != Body::events;
  const bool is_answer =
      owes_answer() && outline.is_response() && outline.complete() && outline.has_id(expected_.id);
  if (single && owes_answer() && !is_answer) {
    inspect_non_answer(message, outline);
    return;
  }
  std::optional<std::string> rewritten;
  if (const mcp::Lists lists = lists_to_filter(outline); lists.any()) {
    rewritten = filter(message, lists);
    if (!rewritten && (is_answer || single || expected_.list.any())) {
      owner_.on_bad_reply({.message = std::string(kUnfilterable)});
      return;
    }
    if (!rewritten)
      rewritten = mcp::error_reply(outline.id(), {502, mcp::kInternalError, std::string(kUnfilterable)});
  } else if (expected_.list.any() && !is_harmless(message, outline)) {
    if (is_message_event(fields)) {
      owner_.on_bad_reply({.message = std::string(kUnfilterable)});
    } else {
      skip(fields);
    }
    return;
  }
  if (expected_.is_private && outline.has_cache_scope) {
    rewritten = mcp::with_private_scope(rewritten ? *rewritten : message);
  }
  accept(rewritten ? *rewritten : message, outline, is_answer, fields);
}

void Inspector::accept(std::string_view message, const mcp::Outline& outline, bool is_answer,
                       const mcp::EventFields& fields) {
  answered_ = answered_ || is_answer;
  if (outline.is_response() && outline.complete()) {
    if (head_.body == Body::other && (is_answer || outline.error_code())) head_.body = Body::json;
    if (is_answer) owner_.before_answer(message, outline);
    owner_.before_response(message, outline, is_answer);
  } else {
    owner_.on_server_message(outline);
  }
  deliver(message, fields);
}

/// The 2025-03-26 revision lets a server batch its messages. Each is sent on by itself.
void Inspector::inspect_batch(std::string_view batch, const mcp::EventFields& fields) {
  const auto messages = json::element_spans(batch);
  const bool sound = json::Reader().well_formed(batch) &&
                     (head_.body == Body::events || messages.size() == 1) &&
                     std::ranges::all_of(messages, [](auto each) { return each.starts_with('{'); });
  if (!sound) {
    owner_.on_bad_reply({.message = "the server sent a malformed batch of messages; fix the server"});
    return;
  }
  for (std::size_t i = 0; i < messages.size() && !stopped_; ++i) {
    inspect(messages[i], i + 1 == messages.size() ? fields : mcp::EventFields{.name = fields.name});
  }
}

/// Drops an event that is no message, such as a keep-alive, but not its place in the stream.
void Inspector::skip(const mcp::EventFields& fields) {
  if (fields.id || !fields.retry.empty())
    deliver({}, {.id = fields.id, .retry = fields.retry, .has_data = false});
}

/// A request's whole reply is `body`, which does not answer it.
void Inspector::inspect_non_answer(std::string_view body, const mcp::Outline& outline) {
  const bool is_error = outline.error_code() && outline.complete();
  if (is_error && (head_.status >= 400 || !outline.id())) {
    // Clients choose their revision from such errors, and the status already tells them whose it is.
    head_.body = Body::json;
    answered_ = true;
    owner_.before_response(body, outline, true);
    if (head_.status >= 400) {
      deliver(body, {});
    } else {
      deliver(mcp::with_id(expected_.id, body), {});
    }
  } else if (head_.status >= 400) {
    constexpr std::size_t kExcerpt = 1024;
    const auto words =
        outline.has_result || outline.is_batch ? "" : text::excerpt(text::trim(body), kExcerpt);
    const auto message =
        fmt::format("the server answered HTTP {}{}{}", head_.status, words.empty() ? "" : ": ", words);
    head_.body = Body::json;
    answered_ = true;
    deliver(mcp::error_reply(expected_.id, {head_.status, mcp::kInternalError, message}), {});
  } else {
    owner_.on_bad_reply(
        {.message = expected_.list.any() && outline.has_result && !outline.complete()
                        ? std::string(kUnfilterable)
                        : fmt::format("the server answered HTTP {} with no JSON-RPC response to this "
                                      "request; check that --upstream is its MCP endpoint",
                                      head_.status)});
  }
}

void Inspector::deliver(std::string_view message, const mcp::EventFields& fields) {
  if (!out_.has_head()) {
    head_.length = message.size();
    out_.send_head(std::exchange(head_, {}));
  }
  out_.send_message(message, fields);
}

void Inspector::cut() {
  if (std::exchange(passing_, nullptr)) out_.cut();
}

void Inspector::stop() {
  stopped_ = true;
  buffer_timer_.cancel();
  // Another thread may still be reading it.
  if (suspended_) return;
  discard(buffered_);
  lease_.release();
}

}  // namespace callgate::gate
