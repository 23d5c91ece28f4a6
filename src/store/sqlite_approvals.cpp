
#include "sqlite_tables.h"

namespace callgate::store::sqlite {
namespace {

using State = Approval::State;
using Status = Outcome::Status;

Approval approval_in(const Rows& rows) {
  const auto state = to_state(rows.text(1));
  if (!state) throw Error::damage("an approval has no known state");
  return {std::string(rows.text(0)), *state,
          time_in(rows, 2),          time_in(rows, 3),
          time_in(rows, 4),          std::string(rows.text(5)),
          std::string(rows.text(6)), std::string(rows.text(7)),
          std::string(rows.text(8))};
}

}  // namespace

std::optional<Approval> Transaction::find(const std::string& id, Time now, bool with_params) {
  Rows rows = database_.query(
      "SELECT id, state, created, expires, decided, decider, note, about, iif(?, params, '') FROM approvals "
      "WHERE prefix = ? AND id = ? AND expires > ?",
      with_params ? 1 : 0, prefix_, id, milliseconds(now));
  return rows.next() ? std::optional(approval_in(rows)) : std::nullopt;
}

bool Transaction::use_approval(const Ask& ask, Outcome& outcome) {
  const auto now = milliseconds(outcome.now);
  std::string id;
  // 'approved' sorts before 'denied', and that before 'pending'.
  if (Rows rows = database_.query("SELECT id FROM approvals WHERE prefix = ? AND key = ? AND expires > ? AND "
                                  "state != 'used' ORDER BY state LIMIT 1",
                                  prefix_, ask.key, now);
      rows.next()) {
    id = rows.text(0);
  } else {
    Rows pending = database_.query(
        "SELECT count(*) FROM approvals WHERE prefix = ? AND holder = ? AND expires > ? AND state = "
        "'pending'",
        prefix_, ask.owner, now);
    if (!pending.next() || pending.integer(0) >= ask.most_pending) {
      outcome.status = Status::too_many_pending;
      return false;
    }
    id = ask.id;
    database_.run("INSERT INTO approvals VALUES (?, ?, ?, ?, 'pending', ?, ?, 0, '', '', ?, ?)", prefix_, id,
                  ask.key, ask.owner, now, now + ask.life.count(), ask.about, ask.params);
  }
  const auto found = find(id, outcome.now, false);
  if (!found) throw Error::damage("an approval cannot be read back");
  outcome.approvals.push_back(*found);
  if (found->state != State::approved) {
    outcome.status = Status::not_approved;
    return false;
  }
  database_.run("UPDATE approvals SET state = 'used' WHERE prefix = ? AND id = ?", prefix_, id);
  return true;
}

void Transaction::run(const Decide& decide, Outcome& outcome) {
  auto found = find(decide.id, outcome.now, false);
  if (!found || !may_become(found->state, decide.state)) {
    outcome.status = Status::test_failed;
  } else {
    found = {found->id,   decide.state, found->created, found->expires,
             outcome.now, decide.by,    decide.note,    found->about};
    if (decide.state == State::expired) {
      database_.run("DELETE FROM approvals WHERE prefix = ? AND id = ?", prefix_, decide.id);
    } else {
      database_.run(
          "UPDATE approvals SET state = ?, decided = ?, decider = ?, note = ?, params = '' WHERE prefix = ? "
          "AND id = ?",
          to_string(decide.state), milliseconds(outcome.now), decide.by, decide.note, prefix_, decide.id);
    }
    run(Put{Decide::kLatest, decide.id, "1", Decide::kLatestFor}, outcome);
    erased_ = true;
  }
  if (found) outcome.approvals.push_back(std::move(*found));
}

void Transaction::run(const PollRequest& poll, Outcome& outcome) {
  std::vector<std::string> ids = poll.ids;
  if (poll.all) {
    for (Rows rows =
             database_.query("SELECT id FROM approvals WHERE prefix = ? ORDER BY created, id", prefix_);
         rows.next();)
      ids.emplace_back(rows.text(0));
  }
  for (const std::string& id : ids) {
    if (auto found = find(id, outcome.now, poll.with_params)) outcome.approvals.push_back(std::move(*found));
  }
  for (Rows rows = database_.query("SELECT key, about FROM pauses WHERE prefix = ?", prefix_); rows.next();) {
    outcome.pauses.push_back({std::string(rows.text(0)), std::string(rows.text(1))});
  }
  saw_expired_ =
      saw_expired_ ||
      database_.query("SELECT 1 FROM approvals WHERE expires <= ? LIMIT 1", milliseconds(outcome.now)).next();
}

void Transaction::run(const Pause& pause, Outcome& /*outcome*/) {
  if (pause.about.empty()) {
    database_.run("DELETE FROM pauses WHERE prefix = ? AND key = ?", prefix_, pause.key);
  } else {
    database_.run("REPLACE INTO pauses VALUES (?, ?, ?)", prefix_, pause.key, pause.about);
  }
}

}  // namespace callgate::store::sqlite
