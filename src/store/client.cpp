#include "callgate/store/client.h"

namespace callgate::store {

Client::Client(net::Loop& loop, Store& store)
    : loop_(loop), store_(store), flush_(loop, [this] { flush(); }, net::Phase::store) {}

Client::~Client() {
  if (!batch_.empty()) hand_over();
}

void Client::ask(Operation operation, Done done) {
  constexpr std::size_t kFewKeys = 32;
  auto* get = std::get_if<Get>(&operation);
  if (get == nullptr || (!get->keys.empty() && get->keys.size() <= kFewKeys)) {
    add(std::move(operation), std::move(done));
    return;
  }
  const std::string collection = get->collection;
  large_reads_[collection].waiting.emplace_back(std::move(*get), std::move(done));
  read_next(collection);
}

void Client::read_next(const std::string& collection) {
  LargeReads& reads = large_reads_[collection];
  if (reads.waiting.empty() || reads.under_way == kMostLargeReads) {
    if (reads.under_way == 0) large_reads_.erase(collection);
    return;
  }
  auto [get, done] = std::move(reads.waiting.front());
  reads.waiting.pop_front();
  ++reads.under_way;
  add(std::move(get), [this, collection, done = std::move(done)](const Outcome& outcome) {
    LargeReads& others = large_reads_[collection];
    // Each would otherwise take its own time to find that the store is down.
    const auto failed = outcome.status == Outcome::Status::unavailable ? std::exchange(others.waiting, {})
                                                                       : decltype(others.waiting)();
    --others.under_way;
    read_next(collection);
    done(outcome);
    for (const auto& each : failed) each.second(outcome);
  });
}

void Client::add(Operation operation, Done done) {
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
