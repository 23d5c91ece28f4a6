#include "callgate/secrets/detector.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "callgate/json/reader.h"

namespace callgate::secrets {
namespace {

/// Made here, so that no scanner takes this file for a leak.
std::string fake(std::string_view prefix, std::size_t length) {
  return std::string(prefix).append(length, '7');
}

TEST(Secrets, AreMaskedByTheirShape) {
  const std::string key =
      std::string("-----BEGIN RSA PRIVATE") + " KEY-----\nabc\n-----END RSA PRIVATE KEY-----";
  for (const std::string& secret :
       {fake("AKIA", 16), fake("ghp_", 36), fake("github_pat_", 60), fake("glpat-", 20), fake("xoxb-", 30),
        fake("sk_live_", 24), fake("sk-ant-", 40), fake("AIza", 35), fake("npm_", 36),
        fake("eyJ", 12) + fake(".eyJ", 12) + ".sig", key}) {
    EXPECT_EQ(mask("use " + secret + " now"), "use [masked] now");
    EXPECT_EQ(mask_name(secret), kMask);
    EXPECT_EQ(mask("x\\n" + secret).find("777"), std::string::npos);
  }
  EXPECT_EQ(mask("cut " + key.substr(0, 35)), "cut [masked]");
}

TEST(Secrets, AreMaskedByTheWordsBeforeThem) {
  for (const auto* form : {"aws_secret_access_key = {}", "password:{}", "mysql --password {} db",
                           "curl -u bob:{} x", "X-Api-Key:{}", "Cookie: session={}", "DB_PASS={}",
                           R"(x \"password\":\"{}\")", "Uid=a;Pwd={};", "WITH PASSWORD '{}'"})
    EXPECT_EQ(mask(fmt::format(fmt::runtime(form), "hunter2secret")), fmt::format(fmt::runtime(form), kMask));
  for (const std::string password : {"p@ss1234", "ab/cd1234"})
    EXPECT_EQ(mask("postgres://u:" + password + "@h/x"), "postgres://u:[masked]@h/x");
  EXPECT_EQ(mask("postgres://app:hunter2@db/x"), "postgres://app:[masked]@db/x");
  EXPECT_EQ(mask("curl -H 'Authorization: Basic YWJjOmRlZmdoaWpr' x"),
            "curl -H 'Authorization: Basic [masked]' x");
  EXPECT_EQ(mask("DB_PASSWORD=swordfish ./run?api_key=abcdef1&x=1"),
            "DB_PASSWORD=[masked] ./run?api_key=[masked]&x=1");
  EXPECT_EQ(mask(R"({"secret": "two words"})"), R"({"secret": "[masked]"})");
}

TEST(Secrets, AreMaskedWhereTheirLabelStandsApart) {
  for (const auto* form :
       {"- textbox \"Confirm password *\" [active] [ref=e5]: {}\n- button \"Go\"",
        "- textbox \"Password\" [ref=e5]:\n  - /placeholder: Type it\n  - text: {}\n",
        R"(uid=1_5 textbox "API key" focusable value="{}" required)",
        "await page.getByRole('textbox', {{ name: 'Password' }}).fill('{}');",
        R"(<input type="password" id=a value="{}">)", R"(<input value='{}' type=password>)",
        "<tr><th>Password</th><td>{}</td></tr>", "| Password | {} |", "**Password:** `{}`\n",
        "Password:\n{}\n", "- name: DB_PASSWORD\n  value: {}\n"})
    EXPECT_EQ(mask(fmt::format(fmt::runtime(form), "Vq7rLm29xTz4")), fmt::format(fmt::runtime(form), kMask));
  for (const auto* plain :
       {"- textbox \"Password\" [ref=e5]\n- button \"Sign in\"", "- textbox \"Login\" [ref=e4]: ann",
        "| Password | Required |", "<th>Password</th><th>Created</th>"})
    EXPECT_EQ(mask(plain), plain);
}

TEST(Secrets, AreNotPageTokens) {
  for (const auto* label :
       {"nextPageToken", "next_page_token", "NextToken", "continuation-token", "$skiptoken", "PAGE_TOKEN"}) {
    EXPECT_FALSE(names_a_secret(label));
    for (const auto* form : {R"({{"{}": "Cg8Ymr7Q1kVb3JkZXI5"}})", "/items?{}=Cg8Ymr7Q1kVb3JkZXI5"}) {
      const std::string page = fmt::format(fmt::runtime(form), label);
      EXPECT_EQ(mask(page), page);
    }
  }
  EXPECT_EQ(mask("page=2&token=Cg8Ymr7Q1kVb3JkZXI5"), "page=2&token=[masked]");
  EXPECT_TRUE(names_a_secret("refresh_token"));
}

TEST(Secrets, AreNotSeenInOrdinaryText) {
  for (const auto* plain : {"the task-list-for-tomorrow-and-after is long", "token = next_token(input)",
                            "https://example.com:8443/a@b", "da39a3ee5e6b4b0d3255bfef95601890afd80709",
                            "Reset your password: see the guide"}) {
    EXPECT_EQ(mask(plain), plain);
  }
}

TEST(Secrets, AreMaskedByTheirKeys) {
  json::Reader reader;
  EXPECT_EQ(masked_json(reader.read(R"([{"Name":"db_pass","Value":"a"},"--password","b","c"])").root),
            R"([{"Name":"db_pass","Value":"[masked]"},"--password","[masked]","c"])");
  EXPECT_EQ(
      masked_json(
          reader
              .read(
                  R"({"apiKey":"a","max_tokens":5,"db":{"Password":1234,"on":true},"env":[{"name":"GH_TOKEN","value":"b"}]})")
              .root),
      R"({"apiKey":"[masked]","max_tokens":5,"db":{"Password":"[masked]","on":true},"env":[{"name":"GH_TOKEN","value":"[masked]"}]})");
}

}  // namespace
}  // namespace callgate::secrets
