#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "callgate/base/amount.h"
#include "callgate/base/calendar.h"

/// What a store can be asked. Each operation is atomic, across processes, and uses the store's own clock.
namespace callgate::store {

/// When a counter that opens now will end.
struct Window {
  Duration length{};
  /// For a calendar window: the asker's idea of the present period, and the end of the next.
  std::optional<Period> period;
  Time next_ends;

  /// `now` is the store's time, which may lie in another period than the asker's.
  [[nodiscard]] Time end_for(Time now) const;
};

struct Test {
  std::string key;
  Amount least;
  Amount most;
  /// The length of the counter's window.
  Duration length{};
};

struct Charge {
  std::string key;
  Amount amount;
  Amount most;
  Window window;
  /// Kept with the counter, for people.
  std::string rule;
  std::string caller;
};

struct Approval {
  enum class State : std::uint8_t { pending, approved, denied, used, expired };

  std::string id;
  State state = State::pending;
  Time created;
  Time expires;
  Time decided;
  std::string by;
  std::string note;
  /// JSON that the store keeps for people, and does not read. `params` is erased once it is decided.
  std::string about;
  std::string params;
};
std::string_view to_string(Approval::State state);
std::optional<Approval::State> to_state(std::string_view word);
/// Whether a person may make it so.
bool may_become(Approval::State from, Approval::State to);

/// The approval that a call needs. Unless a request with this key is live, one is made.
struct Ask {
  std::string key;
  std::string owner;
  std::int64_t most_pending = 0;  ///< for that owner
  std::string id;
  Duration life{};
  std::string about;
  std::string params;
};

/// If every test holds: spends the ticket if there is one; or else, if the charges fit and any approval that
/// is asked for has been given, uses that and makes them all.
struct Admit {
  std::vector<Test> tests;
  std::vector<Charge> charges;  ///< each key once
  std::string ticket;
  std::optional<Ask> ask;
};

struct Refund {
  std::string key;
  Amount amount;
  /// Nothing is given to a counter that has since ended or been reset.
  Time opened;
};

struct GiveBack {
  std::vector<Refund> refunds;
  std::string approval;  ///< the id of one that was used, or empty
};

/// Tickets with one key add up.
struct IssueTicket {
  std::string key;
  int round = 1;
  Duration life{};
};

/// One page of the live counters. The first has no cursor.
struct List {
  std::string cursor;
};

struct Reset {
  std::vector<std::string> keys;
};

/// Its test fails if the request is gone, or cannot become that.
struct Decide {
  /// A collection that has each request's id for a short while after it is decided.
  static constexpr const char* kLatest = "decided v1";
  static constexpr Duration kLatestFor{3000};

  std::string id;
  Approval::State state;
  std::string by;
  std::string note;
};

/// Lifts the pause if `about` is empty.
struct Pause {
  std::string key;
  std::string about;
};

/// Every pause, and those of these requests that are live. It waits for no other process.
struct PollRequest {
  std::vector<std::string> ids;
  bool all = false;
  bool with_params = false;
};

/// A small text on a named collection, such as a grant, or whose task a task is.
struct Item {
  std::string key;
  std::string value;
  Time expires;
};

/// An empty value removes the item. Its test fails if there is one already and `replaces` is false, or if the
/// item is not as `expected`.
struct Put {
  static constexpr Duration kForEver = std::chrono::days(365'000);

  std::string collection;
  std::string key;
  std::string value;
  Duration life = kForEver;
  bool replaces = true;
  /// Unless 0: beyond this many on the collection, those that would expire first are removed.
  std::int64_t keep = 0;
  /// Unless it is empty, the value that the item must have.
  std::string expected;
};

/// Those of these items that are live, or without keys the whole collection. It waits for no other process.
struct Get {
  std::string collection;
  std::vector<std::string> keys;
};

using Operation =
    std::variant<Admit, GiveBack, IssueTicket, List, Reset, Decide, Pause, PollRequest, Put, Get>;

/// A counter that is not open has the value zero, and the times that it would get.
struct Count {
  Amount value;
  Time opened;
  Time ends;

  /// One that opened more than its `length` from now is from before the clock was put back. It would stay
  /// shut for as long as that step was.
  [[nodiscard]] bool is_open(Time now, Duration length) const { return ends > now && opened <= now + length; }
};

struct Record {
  std::string key;
  Count count;
  Amount most;
  std::string rule;
  std::string caller;
};

struct Outcome {
  enum class Status : std::uint8_t {
    done,
    ticket_spent,
    test_failed,
    over_limit,
    not_approved,
    too_many_pending,
    unavailable
  };

  Status status = Status::done;
  /// Why the store is unavailable. The operation may or may not have been carried out.
  std::string error;
  Time now;
  /// An Admit gets each test's counter, then each charge's, as they were found.
  std::vector<Count> counts;
  int round = 0;  ///< of the ticket that was spent
  std::vector<Approval> approvals;
  std::vector<Pause> pauses;
  std::vector<Item> items;
  std::vector<Record> records;
  std::string cursor;  ///< empty after the last page
};

}  // namespace callgate::store
