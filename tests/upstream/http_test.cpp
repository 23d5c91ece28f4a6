#include "../../src/upstream/http.h"

#include <gtest/gtest.h>

#include "callgate/net/http_server.h"
#include "callgate/net/listener.h"
#include "support/running_gate.h"

namespace callgate::upstream {
namespace {

/// A server on loopback that gives the answers it is told to, in turn.
class HttpToAServer : public ::testing::Test {
 protected:
  struct Answer {
    int status;
    std::string fields;
    std::string body;
  };

  struct Handler final : net::HttpHandler {
    Handler(HttpToAServer& owner, net::HttpResponder& to) : test(owner), responder(to) {}
    void on_head(const net::HttpHead& /*head*/) override {}
    void on_request(net::HttpHead& head, std::string /*body*/, Lease /*lease*/) override {
      const Answer& answer = test.answers.at(test.heads.size());
      test.heads.push_back(head);
      responder.respond(answer.status, answer.fields, answer.body);
    }
    void on_fault(const net::HttpFault& fault) override { FAIL() << fault.message; }

    HttpToAServer& test;
    net::HttpResponder& responder;
  };

  const testing::Client& call(Headers headers = {}) {
    const testing::Client& client =
        running.submit({.body = testing::call("1", "read"), .headers = std::move(headers)});
    loop.run_until([&client] { return client.ends > 0; });
    return client;
  }

  std::vector<Answer> answers;
  std::vector<net::HttpHead> heads;
  const Answer success{200, std::string(net::kJsonFields), testing::result("1")};

  net::Loop loop;
  Budget budget{kMiB};
  net::HttpShared shared{{}, budget};
  net::HttpServer server{loop, shared,
                         [this](net::HttpResponder& to) { return std::make_unique<Handler>(*this, to); }};
  net::Listener listener{loop, {{{"127.0.0.1", 0}}}, [this](os::Descriptor socket, std::string peer) {
                           server.adopt(std::move(socket), std::move(peer), nullptr);
                         }};
  HttpUpstream http{
      loop,
      {.url = Url::parse(fmt::format("http://127.0.0.1:{}/mcp?key=k", listener.address().port())).value(),
       .headers = {{"Authorization", "Bearer ours"}},
       .stops_challenges = true,
       .destination = {"127.0.0.1", listener.address().port()}}};
  testing::RunningGate running{loop, http, "default: allow"};
};

TEST_F(HttpToAServer, PutsItsOwnCredentialInPlaceOfTheClients) {
  answers = {success};
  EXPECT_EQ(call({{"authorization", "Bearer theirs"}}).messages.at(0), success.body);
  std::vector<std::string_view> credentials;
  for (const auto [name, value] : heads.at(0).headers) {
    if (text::iequals(name, "Authorization")) credentials.push_back(value);
  }
  EXPECT_EQ(credentials, std::vector<std::string_view>{"Bearer ours"});
}

TEST_F(HttpToAServer, FollowsARedirectOnlyWithinTheOrigin) {
  answers = {{307, "Location: /mcp/\r\n"}, success, {307, "Location: http://127.0.0.2/mcp\r\n"}};
  EXPECT_EQ(call().head.status, 200);
  EXPECT_EQ(heads.at(1).target, "/mcp/?key=k");
  EXPECT_TRUE(text::contains(call().messages.at(0), "cannot be followed safely"));
}

TEST_F(HttpToAServer, KeepsCookiesAndChallengesFromTheClient) {
  answers = {{200, success.fields + "Set-Cookie: a=b\r\nRetry-After: 3\r\n", success.body},
             {401, "WWW-Authenticate: Bearer\r\n"}};
  const Headers& passed = call().head.headers;
  EXPECT_EQ(passed.find("Retry-After"), "3");
  EXPECT_FALSE(passed.find("Set-Cookie"));
  const gate::ReplyHead& refused = call().head;
  EXPECT_EQ(refused.status, 502);
  EXPECT_FALSE(refused.headers.find("WWW-Authenticate"));
  EXPECT_EQ(heads.size(), 2);
}

}  // namespace
}  // namespace callgate::upstream
