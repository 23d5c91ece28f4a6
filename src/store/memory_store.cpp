#include <memory>
#include <string>

#include "sqlite_tables.h"

namespace callgate::store {

struct MemoryStore::State {
  sqlite::Database database{":memory:"};
  std::string prefix;
};

MemoryStore::MemoryStore() = default;
MemoryStore::~MemoryStore() = default;

MemoryStore::State& MemoryStore::state() {
  if (!state_) {
    state_ = std::make_unique<State>();
    sqlite::create_tables(state_->database);
  }
  return *state_;
}

Outcome MemoryStore::run(const Operation& operation, Time now) {
  sqlite::Transaction transaction(state().database, state().prefix);
  Outcome outcome = transaction.apply(operation, now);
  transaction.commit();
  return outcome;
}

void MemoryStore::enqueue(std::vector<Operation> batch, Done done) {
  sqlite::Transaction transaction(state().database, state().prefix);
  auto outcomes = transaction.apply(batch, clock_);
  transaction.commit();
  done(std::move(outcomes));
}

}  // namespace callgate::store
