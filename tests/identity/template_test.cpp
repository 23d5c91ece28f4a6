#include "callgate/identity/template.h"

#include <gtest/gtest.h>

#include "callgate/json/spans.h"

namespace callgate::identity {
namespace {

std::string filled(std::string_view written, std::string_view team, Template::Use use) {
  const Caller caller{
      .name = "ann",
      .claims = std::make_shared<json::Owned>(json::parse(R"({"org":{"team":)" + json::quote(team) + "}}"))};
  try {
    return Template(written, "/", {}).fill(caller, use);
  } catch (const std::runtime_error&) {
    return "refused";
  }
}

TEST(Template, KeepsACallersPartToOneSegmentOrValue) {
  using Use = Template::Use;
  EXPECT_EQ(filled("/${caller.name}/${caller.claims.org.team}", "a b?c", Use::url), "/ann/a%20b%3Fc");
  EXPECT_EQ(filled("$${caller.name} ${caller.claims.org.team}", "${HOME}", Use::header),
            "${caller.name} ${HOME}");
  for (const auto* team : {"", "..", "a/b", "a\\b", "--help", "a\nb"})
    EXPECT_EQ(filled("${caller.claims.org.team}", team, Use::path), "refused") << team;
  EXPECT_EQ(filled("${caller.claims.org.team}", "a\r\nX-Role: admin", Use::header), "refused");
  EXPECT_EQ(filled("${caller.claims.other}", "a", Use::header), "refused");
}

}  // namespace
}  // namespace callgate::identity
