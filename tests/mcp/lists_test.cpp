#include "callgate/mcp/lists.h"

#include <gtest/gtest.h>

namespace callgate::mcp {
namespace {

std::string filtered(std::string_view result) {
  const std::string response = R"({"result":)" + std::string(result) + "}";
  const auto page = ListPage::in(response, kLists.front());
  return with_private_scope(page ? page->with_only([](const auto& tool) { return tool.name == "read"; })
                                 : "error");
}

TEST(ToolList, ChangesNothingElse) {
  EXPECT_EQ(
      filtered(
          R"({"tools":[{"name":"w\u0069pe"}, {"n":1.10,"name":"read"}], "nextCursor":"c","cacheScope":"public"})"),
      R"({"result":{"tools":[{"n":1.10,"name":"read"}], "nextCursor":"c","cacheScope":"private"}})");
}

TEST(ToolList, NeverFailsOpen) {
  for (const auto* result :
       {R"({"tools":[],"tools":[{"name":"wipe"}]})", R"({"tools":[],"Tools":[{"name":"wipe"}]})",
        R"({"tools":[{"name":"read","name":"wipe"}]})", R"({"tools":[{"name":"read","NAME":"wipe"}]})",
        R"({"tools":{"name":"wipe"}})", R"({"tools":["wipe"]})", R"({"tools":[{"name":["wipe"]}]})",
        R"({"tools":[)", R"({"tools":[]},"result":{"tools":[{"name":"wipe"}]})", "[]"}) {
    EXPECT_EQ(filtered(result), "error") << result;
  }
}

}  // namespace
}  // namespace callgate::mcp
