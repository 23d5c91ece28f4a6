#include "callgate/mcp/lines.h"

#include <gtest/gtest.h>

namespace callgate::mcp {
namespace {

TEST(Lines, AreTheSameHoweverTheyAreCutAndALongOneKeepsOnlyItsId) {
  const std::string text =
      "short\n"
      R"({"method":"m","params":")" +
      std::string(99, 'x') + "\",\"id\":7}\n\nlast\nunfinished";
  Budget budget(0);
  for (std::size_t step = 1; step <= text.size(); ++step) {
    MessageBuffer line(20, budget);
    std::string seen;
    for (std::size_t at = 0; at < text.size(); at += step) {
      for (auto piece = std::string_view(text).substr(at, step); !piece.empty();) {
        if (!take_line(piece, line)) continue;
        auto whole = line.take();
        seen.append(whole.dropped() != nullptr ? whole.dropped()->request_id().text() : "")
            .append(whole.text()) += '|';
      }
    }
    EXPECT_EQ(seen, "short|7||last|") << step;
  }
}

}  // namespace
}  // namespace callgate::mcp
