#include "known_pauses.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/json/tree.h"

namespace callgate::service {
namespace {

constexpr int kPausesFormat = 1;

std::vector<store::Pause> read_pauses(const std::string& path) {
  std::vector<store::Pause> pauses;
  if (path.empty() || !std::filesystem::exists(path)) return pauses;
  const json::Owned file = json::parse(os::read_file(path, 16 * kMiB));
  if (file.value()["v"].whole_number() != kPausesFormat)
    throw std::runtime_error(
        path + " is damaged or from a newer callgate, and Redis is down; start Redis, or delete it");
  for (const json::Member pause : file.value()["pauses"].members())
    pauses.push_back({std::string(pause.key), std::string(pause.value.string())});
  return pauses;
}

void write_pauses(const std::string& path, const std::vector<store::Pause>& pauses) {
  json::Tree file{{"v", kPausesFormat}};
  for (const store::Pause& pause : pauses) file["pauses"][pause.key] = pause.about;
  std::error_code absent;
  try {
    if (pauses.empty())
      std::filesystem::remove(path, absent);
    else
      os::replace_file(path, json::dump(file));
  } catch (const std::runtime_error& error) {
    log::warn("a restart while Redis is down would lift the pauses: {}", error.what());
  }
}

bool has_pause(const std::vector<store::Pause>& pauses, const std::string& key) {
  return std::ranges::count(pauses, key, &store::Pause::key) > 0;
}

}  // namespace

KnownPauses::KnownPauses(const config::Config& config, store::Store& store) {
  if (config.state.redis)
    path_ = fmt::format("{}/pauses-{}.json", config.state_dir,
                        crypto::to_hex(crypto::sha256(config.state.describe()).substr(0, 8)));
  const store::Outcome poll = store.run(store::PollRequest());
  update(poll.status == store::Outcome::Status::done ? poll.pauses : read_pauses(path_));
}

void KnownPauses::update(std::vector<store::Pause> now) {
  for (const store::Pause& pause : now) {
    if (!has_pause(pauses_, pause.key)) log::warn("{}: paused", pause.key);
  }
  for (const store::Pause& pause : pauses_) {
    if (!has_pause(now, pause.key)) log::info("{}: resumed", pause.key);
  }
  pauses_ = std::move(now);
  if (!path_.empty()) write_pauses(path_, pauses_);
}

}  // namespace callgate::service
