#include "callgate/store/client.h"

namespace callgate::store {

Client::Client(net::Loop& loop, Store& store)
    : loop_(loop), store_(store), flush_(loop, [this] { flush(); }, net::Phase::store) {}

Client::~Client() {
  if (!batch_.empty()) hand_over();
}

void Client::ask(Operation operation, Done done) {
  batch_.push_back(std::move(operation));
  asking_.push_back(std::move(done));
  flush_.schedule();
}

void Client::flush() {
  const auto outcomes = store_.try_at_once(batch_);
  if (!outcomes) {
    hand_over();
    return;
  }
  batch_.clear();
  // Those who are told may ask again.
  telling_.swap(asking_);
  for (std::size_t i = 0; i < outcomes->size(); ++i) telling_[i]((*outcomes)[i]);
  telling_.clear();
}

void Client::hand_over() {
  askers_[number_] = std::exchange(asking_, {});
  const auto deliver = [this, number = number_++](const std::vector<Outcome>& outcomes) {
    const auto askers = askers_.extract(number);
    for (std::size_t i = 0; i < outcomes.size(); ++i) askers.mapped()[i](outcomes[i]);
  };
  store_.submit(std::exchange(batch_, {}), lifetime_.guard(loop_.mailbox(), deliver));
}

}  // namespace callgate::store
