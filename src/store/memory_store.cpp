#include <memory>
#include <string>

#include "sqlite_tables.h"

namespace callgate::store {

struct MemoryStore::State {
  sqlite::Database database{":memory:"};
  std::string prefix;
};

MemoryStore::MemoryStore() : state_(std::make_unique<State>()) {
  sqlite::create_tables(state_->database);
}

MemoryStore::~MemoryStore() = default;

Outcome MemoryStore::run(const Operation& operation, Time now) {
  sqlite::Transaction transaction(state_->database, state_->prefix);
  Outcome outcome = transaction.apply(operation, now);
  transaction.commit();
  return outcome;
}

void MemoryStore::enqueue(std::vector<Operation> batch, Done done) {
  sqlite::Transaction transaction(state_->database, state_->prefix);
  auto outcomes = transaction.apply(batch, clock_);
  transaction.commit();
  done(std::move(outcomes));
}

}  // namespace callgate::store
