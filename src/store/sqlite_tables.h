#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "callgate/store/store.h"
#include "sqlite_database.h"

namespace callgate::store::sqlite {

inline std::int64_t milliseconds(Time time) {
  return time.time_since_epoch().count();
}
inline Time time_in(const Rows& rows, int column) {
  return Time(Duration(rows.integer(column)));
}

void create_tables(Database& database);
/// Adds those that only make it faster, and so are no part of the format.
void add_indexes(Database& database);
/// Throws Unusable unless the database is callgate's, in a format that this version knows.
void check_format(Database& database, const std::string& path);

/// Carries out operations under the write lock. Each counter is read and written once, however many use it.
class Transaction {
 public:
  /// Without `writes` it takes no lock, and may only read.
  Transaction(Database& database, const std::string& prefix, bool writes = true);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { database_.roll_back(); }

  Outcome apply(const Operation& operation, Time now);
  std::vector<Outcome> apply(const std::vector<Operation>& batch, Time now);
  void remove_expired(Time now);
  void commit();

  /// A call's arguments were erased.
  [[nodiscard]] bool erased() const { return erased_; }
  /// A request has expired, so its arguments are due to be erased.
  [[nodiscard]] bool saw_expired() const { return saw_expired_; }

 private:
  struct Row {
    Count count;
    /// The latest charge, if there was any. It lasts until the commit.
    const Charge* charge = nullptr;
    bool changed = false;
    /// The table has a row for it, which is cheaper to update than to replace.
    bool is_stored = false;
  };

  Row& row(const std::string& key);
  void write_rows();
  bool spend(const std::string& ticket, Outcome& outcome);
  void run(const Admit& admit, Outcome& outcome);
  void run(const GiveBack& give_back, Outcome& outcome);
  void run(const IssueTicket& ticket, Outcome& outcome);
  void run(const List& list, Outcome& outcome);
  void run(const Reset& reset, Outcome& outcome);

  std::optional<Approval> find(const std::string& id, Time now, bool with_params);
  bool use_approval(const Ask& ask, Outcome& outcome);
  void run(const Decide& decide, Outcome& outcome);
  void run(const Pause& pause, Outcome& outcome);
  void run(const PollRequest& poll, Outcome& outcome);

  void run(const Put& put, Outcome& outcome);
  void run(const Get& get, Outcome& outcome);

  Database& database_;
  const std::string& prefix_;
  std::unordered_map<std::string_view, Row> rows_;
  bool erased_ = false;
  bool saw_expired_ = false;
};

}  // namespace callgate::store::sqlite
