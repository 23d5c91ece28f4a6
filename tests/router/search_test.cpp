#include "callgate/router/search.h"

#include <gtest/gtest.h>

#include <array>

#include "callgate/json/spans.h"

namespace callgate::router {
namespace {

constexpr auto kTools = std::to_array<std::string_view>({
    R"({"name":"git__list_issues","description":"Lists the issues of a GitHub repository."})",
    R"({"name":"git__createIssue","description":"Opens a new issue in a repository."})",
    R"({"name":"git__create_branch","description":"Makes a branch in a repository."})",
    R"({"name":"mail__send","description":"Sends a message. Use it to tell people of an issue."})",
    R"({"name":"notes__find","description":"Sucht Einträge. 搜索笔记"})",
});

std::string found_by(std::string_view query) {
  std::string names;
  for (const auto tool : search(kTools, query)) names += json::unquote(json::find_span(tool, {"name"})) + " ";
  return names;
}

TEST(Search, PutsFirstWhatHasMostOfTheWordsInItsName) {
  EXPECT_TRUE(found_by("create an issue").starts_with("git__createIssue "));
  EXPECT_TRUE(found_by("issues").ends_with("mail__send "));
  EXPECT_TRUE(found_by("git__create_branch").starts_with("git__create_branch "));
}

TEST(Search, FindsOtherFormsOfAWord) {
  EXPECT_EQ(found_by("branches"), "git__create_branch ");
  EXPECT_EQ(found_by("SENDING"), "mail__send ");
  EXPECT_EQ(found_by("github"), "git__list_issues ");
  EXPECT_EQ(found_by("EINTRÄGE"), "notes__find ");
  EXPECT_EQ(found_by("笔记"), "notes__find ");
}

TEST(Search, FindsAllWithoutWordsAndNothingForOthers) {
  EXPECT_EQ(search(kTools, " * ").size(), kTools.size());
  EXPECT_EQ(found_by("what is the weather in a town"), "");
}

}  // namespace
}  // namespace callgate::router
