#include "callgate/frontend/stdio.h"

#include <unistd.h>

#include "callgate/base/unicode.h"
#include "callgate/net/stream.h"
#include "callgate/os/process.h"
#include "conversation.h"

namespace callgate::frontend {
namespace {

class StdioChannel final : public Stdio, Conversation::Channel, net::Stream::Handler {
 public:
  /// Only with this much unread is a client's input left waiting: it may not read until it has written.
  static constexpr std::size_t kMostUnread = 64 * kMiB;

  StdioChannel(gate::Gate& gate, gate::Service& service, std::size_t max_line, net::Task on_input_ended)
      : on_input_ended_(std::move(on_input_ended)),
        input_(net::open_pipe(gate.loop(), standard_input_.copy())),
        output_(net::open_pipe(gate.loop(), standard_output_.copy())),
        line_(max_line, gate.budget()),
        look_for_end_(gate.loop(), [this] { look_for_end(); }),
        conversation_(std::in_place, gate, service, identity::anonymous(), "stdio",
                      static_cast<Conversation::Channel&>(*this)) {
    output_->pause_reading();
    output_->start(writer_);
    input_->start(*this);
  }

  [[nodiscard]] bool quiet() const override {
    return !conversation_ || conversation_->quiet() || reader_has_left();
  }
  [[nodiscard]] bool flushed() const override { return reader_has_left() || output_->queued() == 0; }

  void close() override {
    input_.reset();
    conversation_.reset();
  }

 private:
  class Writer final : public net::Stream::Handler {
   public:
    explicit Writer(StdioChannel& channel) : channel_(channel) {}
    void on_data(std::string_view /*bytes*/) override {}
    void on_closed(std::string_view /*error*/) override {
      channel_.output_.reset();
      channel_.end_input();
    }
    void on_drained() override {
      if (channel_.conversation_) channel_.conversation_->on_drained();
      channel_.on_progress();
    }

   private:
    StdioChannel& channel_;
  };

  [[nodiscard]] bool reader_has_left() const { return !output_ || standard_output_.is_hung_up(); }

  void on_data(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (mcp::take_line(bytes, line_)) take(line_.take());
    }
    on_progress();
  }

  void take(mcp::MessageBuffer line) {
    if (const mcp::Outline* outline = line.dropped()) {
      conversation_->refuse(*outline, {413, mcp::kInvalidRequest, line.why_dropped("--max-body")});
      return;
    }
    std::string& text = line.text();
    if (text.starts_with(text::kByteOrderMark)) text.erase(0, text::kByteOrderMark.size());
    if (text.ends_with('\r')) text.pop_back();
    if (!text::trim(text).empty())
      conversation_->receive({.body = std::move(text), .lease = std::move(line.lease())});
  }

  void on_closed(std::string_view /*error*/) override {
    take(line_.take());
    end_input();
  }

  void end_input() {
    input_.reset();
    if (on_input_ended_) std::exchange(on_input_ended_, nullptr)();
  }

  void say(std::string_view message) override {
    if (!output_) return;
    output_->write(message);
    output_->write("\n");
  }

  [[nodiscard]] bool congested() const override { return output_ && output_->congested(); }
  [[nodiscard]] bool has_room() const { return !output_ || output_->queued() <= kMostUnread; }

  void on_progress() override {
    if (!input_) return;
    if (!conversation_->full() && has_room()) {
      input_->resume_reading();
      look_for_end_.cancel();
    } else {
      input_->pause_reading();
      if (!look_for_end_.is_set()) look_for_end_.set(Duration(250));
    }
  }

  /// While nothing is read, neither is the end of the input.
  void look_for_end() {
    if (standard_input_.is_hung_up() && on_input_ended_) std::exchange(on_input_ended_, nullptr)();
    on_progress();
  }

  net::Task on_input_ended_;
  os::NonBlocking standard_input_{STDIN_FILENO};
  os::NonBlocking standard_output_{STDOUT_FILENO};
  Writer writer_{*this};
  net::StreamPtr input_;
  net::StreamPtr output_;
  mcp::MessageBuffer line_;
  net::Timer look_for_end_;
  std::optional<Conversation> conversation_;
};

}  // namespace

std::unique_ptr<Stdio> open_stdio(const Route& route, std::size_t max_line, net::Task on_input_ended) {
  return std::make_unique<StdioChannel>(*route.gate, route.service, max_line, std::move(on_input_ended));
}

}  // namespace callgate::frontend
