#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/mcp/outline.h"
#include "callgate/store/operations.h"

namespace callgate::gate {

/// What one call has taken from the store: charges and an approval.
///
/// It cannot be copied, and each way of settling it leaves it empty, so nothing is given back twice. One that
/// is dropped stays spent, since its call may have run.
class Reservation {
 public:
  static constexpr int kMostRounds = 10;
  static constexpr std::chrono::minutes kTicketLife{15};

  struct Charge {
    store::Refund refund;
    /// It stays spent even if the server rejects the call.
    bool count_errors;
  };

  struct Contents {
    std::vector<Charge> charges;
    /// The id of the approval that was used, or empty.
    std::string approval;
    /// Identifies the call, and is empty if it cannot take several rounds.
    std::string digest;
    int round = 0;
  };

  Reservation() = default;
  explicit Reservation(Contents contents) : contents_(std::make_unique<Contents>(std::move(contents))) {}

  [[nodiscard]] bool empty() const { return contents_ == nullptr; }
  /// Takes over what was reserved later for the same call.
  void add(Reservation&& later);

  /// Each of these returns what the store must be told, if anything.
  /// The call was never sent, so all is given back.
  [[nodiscard]] std::optional<store::Operation> refund() &&;
  /// The server answered. Charges are given back only if it cannot have acted, and a request for input earns
  /// a ticket for the next round.
  [[nodiscard]] std::optional<store::Operation> commit(const mcp::Outline& response) &&;

  static std::string ticket_key(std::string_view digest, const std::optional<std::string>& request_state);

 private:
  std::unique_ptr<Contents> contents_;
};

}  // namespace callgate::gate
