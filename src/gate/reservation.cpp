#include "callgate/gate/reservation.h"

#include <algorithm>

#include "callgate/base/crypto.h"
#include "callgate/json/spans.h"
#include "callgate/mcp/replies.h"

namespace callgate::gate {
namespace {

/// Servers send any other error after they may have acted.
bool is_rejection(int code) {
  return (code >= mcp::kInvalidParams && code <= mcp::kInvalidRequest) || mcp::is_modern_error(code);
}

}  // namespace

std::string Reservation::ticket_key(std::string_view digest,
                                    const std::optional<std::string>& request_state) {
  return crypto::to_hex(crypto::sha256(std::string(digest) + (request_state ? "=" + *request_state : "")));
}

void Reservation::add(Reservation&& later) {
  auto more = std::move(later).contents_;
  if (!contents_ || !more) {
    if (more) contents_ = std::move(more);
    return;
  }
  std::move(more->charges.begin(), more->charges.end(), std::back_inserter(contents_->charges));
  if (contents_->approval.empty()) contents_->approval = more->approval;
  if (contents_->digest.empty()) contents_->digest = more->digest;
  contents_->round = std::max(contents_->round, more->round);
}

std::optional<store::Operation> Reservation::refund() && {
  const auto taken = std::move(contents_);
  if (!taken || (taken->charges.empty() && taken->approval.empty())) return std::nullopt;
  store::GiveBack give_back{.approval = taken->approval};
  for (Charge& charge : taken->charges) give_back.refunds.push_back(std::move(charge.refund));
  return give_back;
}

std::optional<store::Operation> Reservation::commit(const mcp::Outline& response) && {
  if (const auto code = response.error_code(); contents_ && code && is_rejection(*code)) {
    std::erase_if(contents_->charges, [](const Charge& charge) { return charge.count_errors; });
    contents_->approval.clear();
    return std::move(*this).refund();
  }
  const auto taken = std::move(contents_);
  if (!taken || taken->digest.empty() || taken->round >= kMostRounds || !response.asks_for_input())
    return std::nullopt;
  const std::string& state = response.request_state();
  return store::IssueTicket{
      ticket_key(taken->digest, state.starts_with('"') ? std::optional(json::unquote(state)) : std::nullopt),
      taken->round, kTicketLife};
}

}  // namespace callgate::gate
