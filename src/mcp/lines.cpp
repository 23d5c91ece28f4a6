#include "callgate/mcp/lines.h"

#include <fmt/format.h>

namespace callgate::mcp {

void MessageBuffer::add(std::string_view piece) {
  size_ += piece.size();
  if (!dropped_ && size_ <= limit_ && lease_.cover(size_)) {
    text_ += piece;
    return;
  }
  if (!dropped_) {
    if (size_ <= limit_) shortage_ = lease_.refusal().message;
    dropped_ = std::make_unique<Outline>(Outline::of(text_));
    discard(text_);
    lease_.release();
  }
  dropped_->feed(piece);
}

MessageBuffer MessageBuffer::take() {
  return std::exchange(*this, MessageBuffer(limit_, lease_.account()));
}

std::string MessageBuffer::why_dropped(std::string_view flag) const {
  if (size_ <= limit_) return shortage_;
  return fmt::format("the message is larger than {}; make it smaller, or raise {}", format_size(limit_),
                     flag);
}

bool take_line(std::string_view& input, MessageBuffer& line) {
  const auto end = input.find('\n');
  line.add(input.substr(0, end));
  input.remove_prefix(end == std::string_view::npos ? input.size() : end + 1);
  return end != std::string_view::npos;
}

void put_on_one_line(std::string& json) {
  for (const char end : {'\n', '\r'}) {
    for (auto at = json.find(end); at != std::string::npos; at = json.find(end, at)) json[at] = ' ';
  }
}

}  // namespace callgate::mcp
