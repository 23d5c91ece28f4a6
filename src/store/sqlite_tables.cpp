#include "sqlite_tables.h"

#include <fmt/format.h>

namespace callgate::store::sqlite {
namespace {

using Status = Outcome::Status;

constexpr std::int64_t kApplicationId = 0x63676174;  // "cgat"

Amount amount_in(const Rows& rows, int column) {
  const auto amount = Amount::from_micros(rows.text(column));
  if (!amount) throw Error::damage("a counter does not hold a number");
  return *amount;
}

Count count_in(const Rows& rows) {
  return {amount_in(rows, 0), time_in(rows, 1), time_in(rows, 2)};
}

}  // namespace

void create_tables(Database& database) {
  // Each commit copies and sums a whole page, so pages are small.
  // Amounts are millionths, as text since they exceed 64 bits. Times are milliseconds since 1970.
  database.run_script(fmt::format(R"(
      PRAGMA page_size = 1024;
      PRAGMA application_id = {};
      PRAGMA user_version = {};
      CREATE TABLE counters (
        prefix TEXT, key TEXT, value TEXT, opened INTEGER, ends INTEGER, most TEXT, rule TEXT, caller TEXT,
        PRIMARY KEY (prefix, key)) STRICT, WITHOUT ROWID;
      CREATE TABLE tickets (prefix TEXT, key TEXT, round INTEGER, expires INTEGER) STRICT;
      CREATE INDEX tickets_by_key ON tickets (key);
      CREATE TABLE approvals (
        prefix TEXT, id TEXT PRIMARY KEY, key TEXT, holder TEXT, state TEXT, created INTEGER, expires INTEGER,
        decided INTEGER, decider TEXT, note TEXT, about TEXT, params TEXT) STRICT;
      CREATE INDEX approvals_by_key ON approvals (key);
      CREATE INDEX approvals_by_expiry ON approvals (expires);
      CREATE TABLE items (
        prefix TEXT, shelf TEXT, key TEXT, value TEXT, expires INTEGER, PRIMARY KEY (prefix, shelf, key)) STRICT;
      CREATE INDEX items_by_age ON items (prefix, shelf, expires);
      CREATE TABLE pauses (prefix TEXT, key TEXT, about TEXT, PRIMARY KEY (prefix, key)) STRICT, WITHOUT ROWID;)",
                                  kApplicationId, kFormat));
  add_indexes(database);
}

void add_indexes(Database& database) {
  database.run_script(
      "CREATE INDEX IF NOT EXISTS approvals_by_holder ON approvals (holder, prefix, state, expires)");
}

void check_format(Database& database, const std::string& path) {
  if (database.is_as_last_committed()) return;
  const auto format = database.integer("PRAGMA user_version");
  if (format > kFormat) {
    throw Unusable(
        fmt::format("{} has format {}, from a newer callgate than this one, which knows format {}; upgrade, "
                    "or use another --state-dir",
                    path, format, kFormat));
  }
  if (format != kFormat || database.integer("PRAGMA application_id") != kApplicationId) {
    throw Error::damage("it is empty, or another program's");
  }
}

Transaction::Transaction(Database& database, const std::string& prefix, bool writes)
    : database_(database), prefix_(prefix) {
  database_.run(writes ? "BEGIN IMMEDIATE" : "BEGIN");
}

Outcome Transaction::apply(const Operation& operation, Time now) {
  Outcome outcome{.now = now};
  std::visit([this, &outcome](const auto& each) { this->run(each, outcome); }, operation);
  return outcome;
}

std::vector<Outcome> Transaction::apply(const std::vector<Operation>& batch, Time now) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(batch.size());
  for (const Operation& operation : batch) outcomes.push_back(apply(operation, now));
  return outcomes;
}

Transaction::Row& Transaction::row(const std::string& key) {
  const auto [found, is_new] = rows_.try_emplace(key);
  if (is_new) {
    Rows rows = database_.query("SELECT value, opened, ends FROM counters WHERE prefix = ? AND key = ?",
                                prefix_, key);
    if (rows.next()) found->second = {.count = count_in(rows), .is_stored = true};
  }
  return found->second;
}

void Transaction::write_rows() {
  for (const auto& [key, row] : rows_) {
    if (!row.changed) continue;
    if (row.count.ends == Time()) {
      database_.run("DELETE FROM counters WHERE prefix = ? AND key = ?", prefix_, key);
    } else if (row.charge == nullptr) {
      database_.run("UPDATE counters SET value = ? WHERE prefix = ? AND key = ?", row.count.value.to_micros(),
                    prefix_, key);
    } else {
      database_.run(row.is_stored ? "UPDATE counters SET (value, opened, ends, most, rule, caller) = (?3, "
                                    "?4, ?5, ?6, ?7, ?8) WHERE prefix = ?1 AND key = ?2"
                                  : "REPLACE INTO counters VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    prefix_, key, row.count.value.to_micros(), milliseconds(row.count.opened),
                    milliseconds(row.count.ends), row.charge->most.to_micros(), row.charge->rule,
                    row.charge->caller);
    }
  }
  rows_.clear();
}

void Transaction::remove_expired(Time now) {
  database_.run("DELETE FROM counters WHERE ends <= ?", milliseconds(now));
  database_.run("DELETE FROM tickets WHERE expires <= ?", milliseconds(now));
  database_.run("DELETE FROM items WHERE expires <= ?", milliseconds(now));
  erased_ = database_.query("DELETE FROM approvals WHERE expires <= ? RETURNING 1", milliseconds(now)).next();
}

void Transaction::commit() {
  write_rows();
  database_.run("COMMIT");
}

bool Transaction::spend(const std::string& ticket, Outcome& outcome) {
  Rows rows = database_.query(
      "DELETE FROM tickets WHERE rowid = (SELECT min(rowid) FROM tickets WHERE prefix = ? AND key = ? AND "
      "expires > ?) RETURNING round",
      prefix_, ticket, milliseconds(outcome.now));
  if (!rows.next()) return false;
  outcome.status = Status::ticket_spent;
  outcome.round = static_cast<int>(rows.integer(0));
  return true;
}

void Transaction::run(const Admit& admit, Outcome& outcome) {
  const Time now = outcome.now;
  for (const Test& test : admit.tests) {
    const Count& stored = row(test.key).count;
    const Amount value =
        outcome.counts.emplace_back(stored.is_open(now, test.length) ? stored : Count()).value;
    if (value < test.least || value > test.most) outcome.status = Status::test_failed;
  }
  if (outcome.status != Status::done || (!admit.ticket.empty() && spend(admit.ticket, outcome))) return;
  for (const Charge& charge : admit.charges) {
    const Count& stored = row(charge.key).count;
    outcome.counts.push_back(stored.is_open(now, charge.window.length)
                                 ? stored
                                 : Count{Amount(), now, charge.window.end_for(now)});
    if (outcome.counts.back().value + charge.amount > charge.most) outcome.status = Status::over_limit;
  }
  if (outcome.status != Status::done || (admit.ask && !use_approval(*admit.ask, outcome))) return;
  for (std::size_t i = 0; i < admit.charges.size(); ++i) {
    const Charge& charge = admit.charges[i];
    const Count& found = outcome.counts[admit.tests.size() + i];
    Row& charged = row(charge.key);
    charged = {{found.value + charge.amount, found.opened, found.ends}, &charge, true, charged.is_stored};
  }
}

void Transaction::run(const GiveBack& give_back, Outcome& /*outcome*/) {
  if (!give_back.approval.empty()) {
    database_.run("UPDATE approvals SET state = 'approved' WHERE prefix = ? AND id = ? AND state = 'used'",
                  prefix_, give_back.approval);
  }
  for (const Refund& refund : give_back.refunds) {
    Row& counter = row(refund.key);
    if (counter.count.opened != refund.opened) continue;
    counter.changed = true;
    counter.count.value = counter.count.value - refund.amount;
    // A window opens with the first call that is counted, so one without any is closed.
    if (counter.count.value <= Amount()) counter.count = {};
  }
}

void Transaction::run(const IssueTicket& ticket, Outcome& outcome) {
  database_.run("INSERT INTO tickets VALUES (?, ?, ?, ?)", prefix_, ticket.key, ticket.round,
                milliseconds(outcome.now + ticket.life));
}

void Transaction::run(const List& list, Outcome& outcome) {
  constexpr std::int64_t kPage = 1000;
  write_rows();
  Rows rows = database_.query(
      "SELECT value, opened, ends, key, most, rule, caller FROM counters WHERE prefix = ? AND key > ? AND "
      "ends > ? ORDER BY key LIMIT ?",
      prefix_, list.cursor, milliseconds(outcome.now), kPage);
  while (rows.next()) {
    outcome.records.push_back({std::string(rows.text(3)), count_in(rows), amount_in(rows, 4),
                               std::string(rows.text(5)), std::string(rows.text(6))});
  }
  if (outcome.records.size() == kPage) outcome.cursor = outcome.records.back().key;
}

void Transaction::run(const Reset& reset, Outcome& /*outcome*/) {
  for (const std::string& key : reset.keys) rows_[key] = {.changed = true};
}

}  // namespace callgate::store::sqlite
