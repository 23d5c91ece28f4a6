#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "callgate/gate/gate.h"
#include "callgate/gate/own_exchange.h"
#include "callgate/gate/own_messages.h"

namespace callgate::gate {

/// Fetches a server's whole list of tools in the name of a call's client, and notes it in the catalog. The
/// calls of one session that need it meanwhile share the fetch.
class ToolFetch : public std::enable_shared_from_this<ToolFetch> {
 public:
  static constexpr int kMostPages = 1000;

  struct Result {
    std::shared_ptr<const ToolSet> tools;
    std::optional<Failure> failure;
  };

  class Waiter : public Linked<Waiter> {
   public:
    /// It is called later.
    virtual void on_tools(const Result& result) = 0;

   protected:
    ~Waiter() = default;
  };

  /// The fetch goes on while anyone holds the result. The gate's limits on one message bound all the pages
  /// together.
  static std::shared_ptr<ToolFetch> join(Gate& gate, const Request& call, const Party& party,
                                         std::string version, Waiter& waiter);

  ToolFetch(Gate& gate, std::string key, const Request& call, const Party& party, std::string version);
  ~ToolFetch();

 private:
  void ask(const std::optional<std::string>& cursor);
  void on_page(OwnExchange::Answer page);
  void finish(const Result& result);

  Gate& gate_;
  /// It is empty once the fetch can no longer be joined.
  std::string key_;
  Request call_;
  std::string session_;
  OwnMessages messages_;
  List<Waiter> waiters_;
  net::Clock::time_point deadline_ = gate_.loop().now() + gate_.settings().timeout;
  Lease lease_;
  /// Each is the text of a result.
  std::vector<std::string> pages_;
  std::size_t size_ = 0;
  std::optional<OwnExchange> page_;
};

}  // namespace callgate::gate
