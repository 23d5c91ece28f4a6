#include "reloader.h"

#include <utility>

namespace callgate::service {

Reloader::Reloader(Source source, OnLoad on_load) : source_(std::move(source)), on_load_(std::move(on_load)) {
  // Writers are watched from before the first request is served.
  writers_.is_writing(source_.files.paths());
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Reloader::reload_now(os::Descriptor asker) {
  constexpr std::size_t kMostAskers = 16;
  const std::lock_guard lock(mutex_);
  if (askers_.size() < kMostAskers) askers_.push_back(std::make_shared<os::Descriptor>(std::move(asker)));
  wake_.notify_one();
}

void Reloader::watch(const std::stop_token& stop) {
  // None at first, as a file may have changed since it was loaded.
  std::string loaded;
  std::string seen = source_.files.stamp();
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, stop, kInterval, [this] { return !askers_.empty(); });
    if (stop.stop_requested()) return;
    Attempt attempt{.askers = std::exchange(askers_, {})};
    const bool asked = !attempt.askers.empty();
    lock.unlock();

    const std::string earlier = std::exchange(seen, source_.files.stamp());
    const bool has_settled = !writers_.is_writing(source_.files.paths()) && seen == earlier;
    if (seen.empty()) {
      attempt.error = "it came from a pipe, so it cannot be reloaded; keep it in a file";
      if (asked) on_load_(std::move(attempt));
    } else if (asked || (has_settled && seen != loaded)) {
      loaded = seen;
      reload(std::move(attempt));
    }
  }
}

void Reloader::reload(Attempt attempt) {
  const std::string before = std::exchange(source_.files, {}).content_hash();
  try {
    attempt.loaded = source_.load(source_.files);
    if (attempt.askers.empty() && source_.files.content_hash() == before) return;
    if (!attempt.loaded.config) attempt.error = "it has mistakes";
  } catch (const std::exception& error) {
    attempt.error = error.what();
  }
  attempt.files = source_.files;
  on_load_(std::move(attempt));
}

}  // namespace callgate::service
