#include "sqlite_tables.h"

namespace callgate::store::sqlite {

void Transaction::run(const Put& put, Outcome& outcome) {
  if (!put.replaces || !put.expected.empty()) {
    Outcome present{.now = outcome.now};
    run(Get{put.collection, {put.key}}, present);
    if ((present.items.empty() ? "" : present.items.front().value) != put.expected) {
      outcome.status = Outcome::Status::test_failed;
      return;
    }
  }
  if (put.value.empty()) {
    database_.run("DELETE FROM items WHERE prefix = ? AND shelf = ? AND key = ?", prefix_, put.collection,
                  put.key);
    return;
  }
  database_.run("REPLACE INTO items VALUES (?, ?, ?, ?, ?)", prefix_, put.collection, put.key, put.value,
                milliseconds(outcome.now + put.life));
  if (put.keep == 0) return;
  database_.run(
      "DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE prefix = ? AND shelf = ? ORDER BY "
      "expires DESC LIMIT -1 OFFSET ?)",
      prefix_, put.collection, put.keep);
}

void Transaction::run(const Get& get, Outcome& outcome) {
  const auto now = milliseconds(outcome.now);
  const auto take = [&outcome](Rows rows) {
    while (rows.next())
      outcome.items.push_back({std::string(rows.text(0)), std::string(rows.text(1)), time_in(rows, 2)});
  };
  if (get.keys.empty())
    take(database_.query(
        "SELECT key, value, expires FROM items WHERE prefix = ? AND shelf = ? AND expires > ?", prefix_,
        get.collection, now));
  for (const std::string& key : get.keys) {
    take(database_.query(
        "SELECT key, value, expires FROM items WHERE prefix = ? AND shelf = ? AND key = ? AND +expires > ?",
        prefix_, get.collection, key, now));
  }
}

}  // namespace callgate::store::sqlite
