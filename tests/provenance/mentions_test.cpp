#include "callgate/provenance/mentions.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace callgate::provenance {
namespace {

using Places = std::vector<std::string>;

Places places_in(std::string_view text, Text kind = Text::sent) {
  Places places;
  find_mentions(text, kind, [&places](const Mention& each) {
    places.push_back(each.kind == Mention::Kind::link ? each.link : each.place);
    return true;
  });
  return places;
}

Places destinations(std::string_view field) {
  Places places;
  for (const Mention& each : destinations_in(field)) places.push_back(each.place);
  return places;
}

TEST(Mentions, AreTheSameHoweverTheyAreWritten) {
  EXPECT_EQ(places_in("Write to <Ann@Home.example>, or mailto:bob@work.example."),
            (Places{"ann@home.example", "bob@work.example"}));
  EXPECT_EQ(places_in("See [this](HTTPS://WWW.Shop.example/a?b=1), or shop.example/a?b=1."),
            (Places{"shop.example/a?b=1", "shop.example/a?b=1"}));
  EXPECT_EQ(places_in("NL91 ABNA 0417 1643 00"), places_in("Pay NL91ABNA0417164300 today"));
  EXPECT_EQ(places_in("+1 (202) 555-0143"), Places{"12025550143"});
}

TEST(Mentions, LeaveOutCodeAndFileNames) {
  EXPECT_EQ(places_in("std::vector in src/main.cpp and README.md, zod@3.1.2, Node.js/TypeScript, "
                      "img/logo@2x.png, node_modules/@scope/a.b, a.b.c, 1.2.3, 2026-01-05T10:00:00Z"),
            Places{});
}

TEST(Mentions, TakeAllThatWasAddedToALinkThatIsSent) {
  EXPECT_EQ(places_in("'https://a.example/x'secret", Text::read), Places{"a.example/x"});
  EXPECT_EQ(places_in("'https://a.example/x'secret"), Places{"a.example/x'secret"});
}

TEST(Mentions, NeverTakeOneHostForAnother) {
  for (const char* link : {"https://good.example@evil.example/", "https://good.example.evil.example/",
                           "https://good.example\\.evil.example/", "ftp://good.example/"})
    EXPECT_NE(link_to_open(link).value().place, "good.example") << link;
  for (const char* link : {"http://localhost@evil.example/", "http://localhost.evil.example/",
                           "http://127.0.0.1.evil.example/", "http://localhost:80@evil.example/",
                           "http://evil.example\\@localhost/", "http://[::1]@evil.example/"})
    EXPECT_FALSE(link_to_open(link).value().is_local()) << link;
  EXPECT_TRUE(link_to_open("http://localhost:3000/a").value().is_local());
}

TEST(Mentions, NameEveryDestinationOfAField) {
  EXPECT_EQ(destinations("Ann <ann@home.example>; bob@work.example, #General"),
            (Places{"ann@home.example", "bob@work.example", "general"}));
  for (const char* field : {"ann@home.example eve@evil.example", "ann@home.example <eve@evil.example>",
                            "ann@home.example\nBcc: eve@evil.example"})
    EXPECT_NE(destinations(field), Places{"ann@home.example"}) << field;
}

TEST(Mentions, AreBounded) {
  const std::string link = "https://a.example/" + std::string(3 * kLongestLink, '\'');
  EXPECT_LE(places_in(link).front().size(), kLongestLink);
  std::string many;
  for (int i = 0; i < 5000; ++i) many += "a,";
  EXPECT_EQ(destinations(many).size(), 1001);
}

TEST(Mentions, AreViewsOfTheirTextInOrder) {
  constexpr std::array<std::string_view, 20> kParts{
      "a", "ann", ".", "com", "@", "/", "//", ":",        "https://", "www.",
      " ", "(",   ")", "'",   "<", ">", "+",  "12345678", "\xE2\x80", ","};
  std::mt19937 random(18);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed makes a failure repeat.
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto parts = random() % 14; parts > 0; --parts) text += kParts.at(random() % kParts.size());
    const char* end_of_last = text.data();
    find_mentions(text, round % 2 == 0 ? Text::read : Text::sent, [&](const Mention& each) {
      EXPECT_TRUE(each.written.data() >= end_of_last && each.written.end() <= std::string_view(text).end())
          << text;
      end_of_last = each.written.end();
      return true;
    });
    for (const Mention& each : destinations_in(text)) EXPECT_FALSE(each.written.empty()) << text;
  }
}

}  // namespace
}  // namespace callgate::provenance
