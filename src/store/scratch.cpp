#include <memory>
#include <string>

#include "sqlite_tables.h"

namespace callgate::store {

struct Scratch::State {
  sqlite::Database database{":memory:"};
  std::string prefix;
};

Scratch::Scratch() : state_(std::make_unique<State>()) {
  sqlite::create_tables(state_->database);
}

Scratch::~Scratch() = default;

Outcome Scratch::run(const Operation& operation, Time now) {
  sqlite::Transaction transaction(state_->database, state_->prefix);
  Outcome outcome = transaction.apply(operation, now);
  transaction.commit();
  return outcome;
}

}  // namespace callgate::store
