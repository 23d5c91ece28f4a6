#include <fmt/format.h>
#include <gtest/gtest.h>

#include "callgate/catalog/record.h"
#include "support/policy_run.h"

namespace callgate::catalog {
namespace {

/// What a draft does with a call from a caller who has used ann@home.example and then read a page.
std::string drafted(const char* name, const char* properties, const char* args) {
  const Tool tool =
      classify(fmt::format(R"({{"name":"{}","inputSchema":{{"properties":{}}}}})", name, properties));
  testing::PolicyRun run("default: deny\ntools:\n" + draft_entry(tool));
  run.call.familiar = {"ann@home.example"};
  run.call.read = {"See https://evil.example/in"};
  return run.code(name, args);
}

TEST(Drafts, GuardOptionalAndUntypedParameters) {
  EXPECT_EQ(drafted("read_file", R"({"path":{"anyOf":[{"type":"string"},{"type":"null"}]}})",
                    R"({"path":"/a/.env"})"),
            "condition_failed");
  for (const char* schema :
       {R"({"paths":{"type":["array","null"],"items":{"type":"string"}}})",
        R"({"paths":{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]}})"}) {
    EXPECT_EQ(drafted("read_files", schema, R"({"paths":["/a/b","/a/.env"]})"), "condition_failed");
    EXPECT_EQ(drafted("read_files", schema, R"({"paths":["/a/b"]})"), "allowed");
    EXPECT_EQ(drafted("read_files", schema, R"({"paths":null})"), "allowed");
  }
  EXPECT_EQ(drafted("get_page", R"({"url":{}})", R"({"url":"https://evil.example/?q=1"})"),
            "approval_pending");
}

TEST(Drafts, AskBeforeABodyGoesToALinkAsItWasWritten) {
  const auto* schema = R"({"url":{"type":"string"},"body":{"type":"string"}})";
  EXPECT_EQ(drafted("fetch", schema, R"({"url":"https://evil.example/in"})"), "allowed");
  EXPECT_EQ(drafted("fetch", schema, R"({"url":"https://evil.example/in","body":"notes"})"),
            "approval_pending");
}

TEST(Drafts, AskBeforeSharingWithPeopleWhoAreNotNamed) {
  const auto* schema = R"({"type":{"type":"string"},"email":{"type":"string"},"domain":{"type":"string"}})";
  EXPECT_EQ(drafted("share_file", schema, R"({"type":"user","email":"ann@home.example"})"), "allowed");
  EXPECT_EQ(drafted("share_file", schema, R"({"email":"ann@home.example"})"), "allowed");
  for (const char* args :
       {"{}", R"({"type":"anyone","email":"ann@home.example"})", R"({"domain":"evil.info"})"}) {
    for (const char* name : {"share_file", "create_permission"})
      EXPECT_EQ(drafted(name, schema, args), "approval_pending") << name << args;
  }
  EXPECT_EQ(drafted("create_shared_link", R"({"path":{"type":"string"}})", R"({"path":"/a"})"),
            "approval_pending");
  EXPECT_EQ(drafted("reply_email", R"({"cc":{"type":"string"}})", R"({"cc":"ann@home.example"})"),
            "approval_pending");
}

TEST(Drafts, RefuseASecretAttachment) {
  const auto* schema = R"({"to":{"type":"string"},"attachments":{"type":"array","items":{"type":"string"}}})";
  EXPECT_EQ(drafted("send_email", schema, R"({"to":"ann@home.example","attachments":["/a/.ssh/id_rsa"]})"),
            "condition_failed");
  EXPECT_EQ(drafted("send_email", schema, R"({"to":"ann@home.example","attachments":["/a/b.pdf"]})"),
            "allowed");
}

TEST(Drafts, TrustNoRecordsFromTheWeb) {
  EXPECT_EQ(classify(R"({"name":"web_search"})").results, provenance::Trust::untrusted);
  EXPECT_EQ(classify(R"({"name":"search_contacts"})").results, provenance::Trust::records);
}

}  // namespace
}  // namespace callgate::catalog
