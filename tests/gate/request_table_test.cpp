#include "callgate/gate/request_table.h"

#include <gtest/gtest.h>

namespace callgate::gate {
namespace {

class Questions : public ::testing::Test {
 protected:
  static RequestTable::Time second(int count) { return RequestTable::Time(std::chrono::seconds(count)); }
  std::optional<RequestTable::Time> awaited(const std::string& client) {
    return table.last_awaited_client(client, second(0), second(9));
  }

  RequestTable table;
  mcp::Id id = mcp::Id::from_integer(0);
};

TEST_F(Questions, AreNotAnsweredByAnotherClient) {
  table.note_question("ann", id, second(1));
  table.note_question("bob", id, second(1));
  table.note_answer("bob", id, second(2));
  EXPECT_EQ(awaited("ann"), second(9));
  EXPECT_EQ(awaited("bob"), second(2));
}

TEST_F(Questions, WithOneIdStayOpenUntilEachHasAnAnswer) {
  for (int asking = 0; asking < 2; ++asking) table.note_question("ann", id, second(1));
  table.note_answer("ann", id, second(2));
  EXPECT_EQ(awaited("ann"), second(9));
  table.forget_question("ann", id.key(), 1);
  EXPECT_EQ(awaited("ann"), second(9));
  table.note_answer("ann", id, second(3));
  EXPECT_EQ(awaited("ann"), second(3));
  table.forget_question("ann", id.key(), 1);
  EXPECT_EQ(awaited("ann"), std::nullopt);
}

}  // namespace
}  // namespace callgate::gate
