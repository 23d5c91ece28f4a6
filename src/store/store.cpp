#include "callgate/store/store.h"

#include <algorithm>
#include <array>
#include <future>

#include "callgate/base/crypto.h"
#include "callgate/os/log.h"

namespace callgate::store {
namespace {

constexpr std::array<std::string_view, 5> kStates{"pending", "approved", "denied", "used", "expired"};

}  // namespace

std::string_view to_string(Approval::State state) {
  return kStates.at(static_cast<std::size_t>(state));
}

std::optional<Approval::State> to_state(std::string_view word) {
  const auto* found = std::ranges::find(kStates, word);
  return found != kStates.end() ? std::optional(static_cast<Approval::State>(found - kStates.begin()))
                                : std::nullopt;
}

bool may_become(Approval::State from, Approval::State to) {
  using State = Approval::State;
  return from == State::pending || (from == State::approved && to != State::approved) ||
         (from == State::denied && to == State::expired);
}

Time Window::end_for(Time now) const {
  if (!period) return now + length;
  if (now < period->starts) return period->starts - (period->starts - now - Duration(1)) / length * length;
  if (now < period->ends) return period->ends;
  return now < next_ends ? next_ends : next_ends + ((now - next_ends) / length + 1) * length;
}

Store::Store() {
  constexpr std::size_t kKeySize = 32;
  keys_.keys = {crypto::random_bytes(kKeySize)};
}

void Store::submit(std::vector<Operation> batch, Done done) {
  const std::size_t size = batch.size();
  if (waiting_.fetch_add(size) + size > kMostWaiting) {
    waiting_ -= size;
    done(std::vector<Outcome>(size, {Outcome::Status::unavailable, "too many calls are waiting for it"}));
    return;
  }
  enqueue(std::move(batch), [this, done = std::move(done)](std::vector<Outcome> outcomes) {
    waiting_ -= outcomes.size();
    done(std::move(outcomes));
  });
}

Outcome Store::run(Operation operation) {
  const auto promise = std::make_shared<std::promise<Outcome>>();
  auto future = promise->get_future();
  submit({std::move(operation)},
         [promise](std::vector<Outcome> outcomes) { promise->set_value(std::move(outcomes.front())); });
  return future.get();
}

Outcome Store::run_or_throw(Operation operation) {
  auto outcome = run(operation);
  if (outcome.status == Outcome::Status::unavailable) throw Unavailable(outcome.error, std::move(operation));
  return outcome;
}

SessionKeys Store::session_keys() const {
  const std::lock_guard lock(keys_mutex_);
  return keys_;
}

void Store::adopt_session_key(const std::string& key) {
  constexpr std::size_t kMostKeys = 3;
  const std::lock_guard lock(keys_mutex_);
  if (keys_.shared && keys_.keys.front() == key) return;
  std::erase(keys_.keys, key);
  keys_.keys.insert(keys_.keys.begin(), key);
  keys_.keys.resize(std::min(keys_.keys.size(), kMostKeys));
  keys_.shared = true;
  ++key_generation_;
}

void Store::note_health(const std::string& error) {
  if (error == last_error_) return;
  last_error_ = error;
  if (error.empty()) {
    log::info("the state store is back");
  } else {
    log::warn("the state store is unavailable: {}", error);
  }
}

}  // namespace callgate::store
