#include "callgate/base/buffer.h"

namespace callgate {

void Buffer::grow(std::size_t more) {
  constexpr std::size_t kSmallest = 128;
  const std::size_t room = std::max({size() + more, 2 * capacity(), kSmallest});
  Buffer larger;
  larger.begin_ = std::allocator<char>().allocate(room);
  larger.limit_ = larger.begin_ + room;
  larger.end_ = std::copy(begin_, end_, larger.begin_);
  swap(larger);
}

}  // namespace callgate
