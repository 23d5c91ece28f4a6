#include "callgate/router/names.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace callgate::router {
namespace {

TEST(Names, PutTheServerFirst) {
  const Names names("billing");
  EXPECT_EQ(names.name("refund"), "billing__refund");
  EXPECT_EQ(names.uri("file:///a"), "billing+file:///a");
  EXPECT_EQ(names.uri("ui://invoice/view"), "ui://billing/invoice/view");
  EXPECT_EQ(names.token("42"), "billing:42");
}

// Clients store these names in their permissions, so no release may change them.
TEST(Names, CutWhatDoesNotFitInOneWayForEver) {
  EXPECT_EQ(Names("billing").name("admin.users/list"), "billing__admin_users_list_ccc61a88");
  EXPECT_EQ(Names("my.db").name("query"), "my-db-7f09e086__query");
  EXPECT_EQ(Names("my_db").uri("file:///a"), "my-db-e0a37f2f+file:///a");
}

std::string some_word(std::mt19937& random, std::string_view letters, std::size_t longest) {
  std::string word(1 + (random() % (random() % 2 == 0 ? 4 : longest)), ' ');
  for (char& letter : word) letter = letters[random() % letters.size()];
  return word;
}

TEST(Names, AlwaysFitAndSayWhichServerTheyAreOf) {
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  std::map<std::string, Names> servers;
  while (servers.size() < 60) {
    const std::string server = some_word(random, "a1_-.", 64);
    servers.try_emplace(server, server);
  }
  std::map<std::string, std::pair<std::string, std::string>> seen;
  for (const auto& [server, names] : servers) {
    for (int i = 0; i < 20; ++i) {
      const std::string own = some_word(random, "a_./", 80);
      const std::string shown = names.name(own);
      const std::string page = "ui://" + own;
      ASSERT_LE(shown.size(), Names::kLongest);
      ASSERT_EQ(shown.find_first_of("./"), std::string::npos);
      ASSERT_EQ(seen.try_emplace(shown, server, own).first->second, std::pair(server, own));
      ASSERT_TRUE(names.own_name(shown) == own || Names::may_be_cut(shown));
      for (const auto& [other, others] : servers) {
        const auto if_same = [is_same = other == server](const std::string& value) {
          return is_same ? std::optional(value) : std::nullopt;
        };
        ASSERT_EQ(others.own_name(shown).has_value(), other == server) << shown;
        ASSERT_EQ(others.own_uri(names.uri(own)), if_same(own));
        ASSERT_EQ(others.own_uri(names.uri(page)), if_same(page));
        ASSERT_EQ(others.own_token(names.token(own)), if_same(own));
      }
    }
  }
}

}  // namespace
}  // namespace callgate::router
