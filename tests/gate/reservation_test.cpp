#include "callgate/gate/reservation.h"

#include <gtest/gtest.h>

#include "callgate/gate/judged.h"

namespace callgate::gate {
namespace {

static_assert(!std::is_copy_constructible_v<Reservation> && !std::is_copy_assignable_v<Reservation>);
static_assert(!std::is_default_constructible_v<Admitted> && !std::is_copy_constructible_v<Admitted>);
static_assert(!std::is_default_constructible_v<Judged> && !std::is_constructible_v<Judged, Request>);

Reservation reserved(int round = 1) {
  Reservation reservation({{{{"plain"}, false}}, "approval", "digest", round});
  reservation.add(Reservation({.charges = {{{"counts errors"}, true}}}));
  return reservation;
}

std::string given_back(const std::optional<store::Operation>& operation) {
  if (!operation) return "nothing";
  const auto& given = std::get<store::GiveBack>(*operation);
  std::string all;
  for (const store::Refund& refund : given.refunds) all += refund.key + ";";
  return all + given.approval;
}

std::optional<store::Operation> after(std::string_view response, int round = 1) {
  return reserved(round).commit(mcp::Outline::of(response));
}

TEST(Reservation, GivesAllBackOnceForACallThatWasNotSent) {
  std::vector<Reservation> one;
  one.push_back(reserved());
  EXPECT_EQ(given_back(std::move(one.front()).refund()), "plain;counts errors;approval");
  EXPECT_EQ(given_back(std::move(one.front()).refund()), "nothing");
}

TEST(Reservation, KeepsAllUnlessTheServerCannotHaveActed) {
  EXPECT_EQ(given_back(after(R"({"id":1,"result":{"isError":true}})")), "nothing");
  EXPECT_EQ(given_back(after(R"({"id":1,"error":{"code":-32603}})")), "nothing");
  EXPECT_EQ(given_back(after(R"({"id":1,"error":{"code":-32602}})")), "plain;");
}

TEST(Reservation, EarnsATicketForEachRoundUpToTheLast) {
  const auto* asking = R"({"id":1,"result":{"resultType":"input_required","requestState":"s"}})";
  EXPECT_EQ(std::get<store::IssueTicket>(after(asking).value()).key, Reservation::ticket_key("digest", "s"));
  EXPECT_FALSE(after(asking, Reservation::kMostRounds));
}

}  // namespace
}  // namespace callgate::gate
