#include "callgate/identity/key_source.h"

#include <condition_variable>
#include <stdexcept>

#include "callgate/os/log.h"

namespace callgate::identity {
namespace {

std::shared_ptr<const KeySet> download_keys(const Issuer& issuer, const std::stop_token& stop) {
  oauth::Web web(issuer.egress, stop);
  auto keys = std::make_shared<KeySet>(KeySet::download(web, issuer));
  if (keys->empty())
    log::warn("{} has no RSA, EC or EdDSA key for signatures, so its tokens are refused", issuer.issuer);
  return keys;
}

}  // namespace

std::shared_ptr<const KeySet> KeySource::keys() {
  const std::lock_guard lock(mutex_);
  const auto age = net::Clock::now() - fetched_;
  if (keys_ && age > kFreshFor) start_fetch();
  return age < (failing_ ? Duration(kKeptFor) : 2 * kFreshFor) ? keys_ : nullptr;
}

void KeySource::refresh(net::Task done) {
  std::unique_lock lock(mutex_);
  start_fetch();
  // Waiting for an issuer that is down would only hold connections.
  if (fetching_ && !(failing_ && net::Clock::now() < next_fetch_)) {
    waiting_.push_back(std::move(done));
    return;
  }
  lock.unlock();
  done();
}

void KeySource::start_fetch() {
  if (!fetching_)
    fetching_ =
        blocking_pool_.start([self = shared_from_this()](const std::stop_token& stop) { self->fetch(stop); });
}

void KeySource::fetch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any().wait_until(lock, stop, next_fetch_, [] { return false; });
  lock.unlock();
  std::shared_ptr<const KeySet> keys;
  try {
    keys = download_keys(issuer_, stop);
  } catch (const std::runtime_error& error) {
    if (!stop.stop_requested()) log::warn("cannot fetch the keys of {}: {}", issuer_.issuer, error.what());
  }

  lock.lock();
  fetching_ = false;
  failing_ = !keys;
  next_fetch_ = net::Clock::now() + kLeastInterval;
  if (keys) {
    keys_ = std::move(keys);
    fetched_ = net::Clock::now();
  }
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const net::Task& done : waiting) done();
}

}  // namespace callgate::identity
