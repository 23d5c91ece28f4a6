#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "callgate/mcp/lists.h"
#include "callgate/mcp/param_headers.h"
#include "own_call.h"

namespace callgate::router {

/// Fetches every page of one of a server's lists, as its gate shows it to one client. A fetch goes on when
/// nobody waits for it any more, and one that fails is tried again, so that the client can be told when a
/// server has come up.
class Listing {
 public:
  /// Beyond this, or the server's `max_message`, the rest of a list is left out.
  static constexpr int kMostPages = 1000;
  /// How long a merged list waits for a server.
  static constexpr std::chrono::seconds kLongestWait{5};

  struct Entries {
    /// They are renamed, and kept only if the group is merged.
    std::vector<std::string> all;
    std::size_t size = 0;
    Lease lease;
  };
  /// It gets null if the list could not be fetched.
  using EntriesWaiter = Waiter<std::shared_ptr<const Entries>>;

  Listing(Link& link, const mcp::ListKind& kind);

  void await(EntriesWaiter& waiter);
  /// When the fetch that is under way will have taken too long.
  [[nodiscard]] net::Clock::time_point due() const { return began_ + kLongestWait; }
  /// The client was given a list without these entries.
  void note_missed();
  void forget();

  /// Whether the list has been fetched since it last changed.
  [[nodiscard]] bool is_known() const { return is_known_; }
  /// What a name that was cut stands for, by the latest list.
  [[nodiscard]] std::optional<std::string> own_name(const std::string& shown) const;
  void add_param_headers(Headers& headers, std::string_view params) const;

 private:
  void fetch();
  void on_page(const Response& page);
  bool add(std::string_view result);
  void finish(const std::shared_ptr<const Entries>& entries);
  void try_again();

  Link& link_;
  const mcp::ListKind& kind_;
  OwnCall page_;
  List<EntriesWaiter> waiters_;
  std::shared_ptr<Entries> fetched_;
  /// The last list of a server that is too slow to be waited for. It is given out while the next is fetched.
  std::shared_ptr<const Entries> late_;
  std::map<std::string, std::string> cut_names_;
  mcp::ParamHeaders param_headers_;
  /// The names in the fetch that is under way.
  std::unordered_set<std::string> seen_;
  std::string cursor_;
  int pages_ = 0;
  net::Clock::time_point began_;
  net::Timer retry_;
  BackOff back_off_;
  bool is_known_ = false;
  bool was_missed_ = false;
  bool has_failed_ = false;
};

}  // namespace callgate::router
