/// Server-sent events, and messages on lines.
#include "callgate/base/text.h"
#include "callgate/mcp/lines.h"
#include "callgate/mcp/sse.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

/// Each whole event, written out again.
class Rewriter final : public mcp::SseParser::Listener {
 public:
  /// Empty if the stream is refused.
  static std::string of(std::string_view input, std::size_t size) {
    Rewriter rewriter;
    mcp::SseParser parser;
    for (; !input.empty(); input.remove_prefix(std::min(size, input.size()))) {
      if (!parser.feed(input.substr(0, size), rewriter)) return {};
    }
    return fmt::to_string(rewriter.written_);
  }

 private:
  void on_event_data(std::string_view piece) override { data_ += piece; }
  void on_event(std::string_view rest, const mcp::EventFields& fields) override {
    writer_.event(written_, std::exchange(data_, {}).append(rest), fields);
  }
  void on_comment(std::string_view comment) override {
    require(comment.find_first_of("\r\n") == std::string_view::npos);
  }

  std::string data_;
  mcp::SseWriter writer_;
  Buffer written_;
};

void check_events(std::string_view input) {
  const std::string written = Rewriter::of(input, SIZE_MAX);
  require(written == Rewriter::of(input, piece_size(input)));
  // So a client finds in what is written just the events that were inspected.
  require(written == Rewriter::of(written, SIZE_MAX) && !text::contains(written, "\r"));
}

void check_lines(std::string_view input) {
  constexpr std::size_t kLimit = 48;
  Budget budget(kMiB);
  mcp::MessageBuffer line(kLimit, budget);
  const auto wanted = text::split(input, '\n');
  std::size_t count = 0;
  for (const std::size_t size = piece_size(input); !input.empty();
       input.remove_prefix(std::min(size, input.size()))) {
    for (auto piece = input.substr(0, size); !piece.empty();) {
      if (!mcp::take_line(piece, line)) continue;
      mcp::MessageBuffer whole = line.take();
      const auto text = wanted.at(count++);
      if (text.size() <= kLimit) {
        require(whole.dropped() == nullptr && whole.text() == text);
        continue;
      }
      const auto outline = mcp::Outline::of(text);
      require(whole.dropped() != nullptr && whole.dropped()->id() == outline.id() &&
              whole.dropped()->is_response() == outline.is_response() &&
              whole.dropped()->complete() == outline.complete());
    }
  }
  require(wanted.empty() || count + 1 == wanted.size());
}

}  // namespace

Target events_target() {
  return {"sse",
          check_events,
          {"\xEF\xBB\xBF: hello\r\nid: 1\r\nretry: 500\r\ndata:\r\n\r\nevent: message\ndata: "
           "{\"a\":\ndata:1}\n\n",
           "data\rdata:  x\rid\r\revent:endpoint\ndata: /message\n\nretry: x\n\ndata: cut"}};
}

Target lines_target() {
  return {"lines",
          check_lines,
          {"a banner\r\n\n{\"jsonrpc\":\"2.0\",\"result\":{\"content\":[{\"text\":\"a \\\" and a "
           "\\\\\"}]},\"id\":\"x\"}\n{\"id\":"}};
}

}  // namespace callgate::fuzz
