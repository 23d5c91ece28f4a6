#include "http_reply.h"

#include "callgate/mcp/mirror.h"
#include "callgate/os/log.h"

namespace callgate::frontend {
namespace {

using net::kJsonFields;
using net::kTextFields;

constexpr std::string_view kStreamFields =
    "Content-Type: text/event-stream\r\nCache-Control: no-cache\r\nX-Accel-Buffering: no\r\n";

/// An empty buffer for composing output, which keeps its memory from call to call.
Buffer& scratch() {
  thread_local Buffer buffer;
  clear(buffer, kMiB);
  return buffer;
}

/// What `compose` appends to an empty buffer. It lasts until the next use of scratch().
std::string_view composed(const auto& compose) {
  Buffer& buffer = scratch();
  compose(buffer);
  return view(buffer);
}

std::string_view joined(const auto&... parts) {
  return composed([&](Buffer& out) { append(out, parts...); });
}

}  // namespace

void HttpReply::reset(std::string fields) {
  fields_ = std::move(fields);
  ended_ = false;
}

void HttpReply::follow(net::FlowPtr flow) {
  if (!ended_) flow_ = std::move(flow);
}

void HttpReply::refuse(const mcp::Error& error, std::string_view more_fields, const mcp::Id& id) {
  log::info("refused a request from {} with {}: {}", address_, error.status, error.message);
  responder_.respond(error.status, joined(fields_, kJsonFields, more_fields), mcp::error_reply(id, error));
}

void HttpReply::send_text(int status, std::string_view text, std::string_view more_fields) {
  responder_.respond(status, joined(fields_, kTextFields, more_fields), text);
}

void HttpReply::send_json(std::string_view document) {
  responder_.respond(200, joined(fields_, kJsonFields), document);
}

void HttpReply::on_head(gate::ReplyHead head) {
  is_stream_ = head.body == gate::Body::events;
  Buffer& fields = scratch();
  append(fields, fields_);
  if (is_stream_) {
    append(fields, kStreamFields);
  } else if (head.length != 0) {
    append(fields, head.body == gate::Body::json ? kJsonFields : kTextFields);
  }
  if (!head.session.empty()) append_field(fields, mcp::kSessionHeader, head.session);
  for (const auto [name, value] : head.headers) append_field(fields, name, value);
  responder_.begin(head.status, view(fields), head.length);
}

void HttpReply::on_piece(std::string_view piece) {
  write(is_stream_ ? composed([&](Buffer& out) { events_.data(out, piece); }) : piece);
}

void HttpReply::on_message(std::string_view rest, const mcp::EventFields& fields) {
  write(is_stream_ ? composed([&](Buffer& out) { events_.event(out, rest, fields); }) : rest);
}

void HttpReply::on_comment(std::string_view comment) {
  write(composed([&](Buffer& out) { events_.comment(out, comment); }));
}

void HttpReply::on_cut() {
  if (is_stream_) {
    write(composed([&](Buffer& out) { events_.abandon(out); }));
  } else {
    responder_.abort();
  }
}

void HttpReply::on_end() {
  ended_ = true;
  responder_.finish();
  flow_.reset();
}

void HttpReply::write(std::string_view bytes) {
  responder_.write(bytes);
  if (responder_.congested()) flow_.pause();
}

}  // namespace callgate::frontend
