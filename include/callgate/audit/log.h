#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "callgate/audit/refusals.h"
#include "callgate/audit/reserve.h"
#include "callgate/base/units.h"
#include "callgate/json/writer.h"
#include "callgate/os/blocking_pool.h"
#include "callgate/policy/path.h"

namespace callgate::audit {

enum class Also : std::uint8_t { nowhere, standard_output, syslog };

enum class Results : std::uint8_t { none, errors, full };

struct Settings {
  std::string folder;
  /// Makes the chain's hashes HMACs.
  std::string key;
  /// Keys the hash of a call's arguments, so that nobody can guess them from it.
  std::string arguments_key;
  bool all_arguments = false;
  std::vector<policy::Path> argument_paths;
  Results results = Results::none;
  std::size_t rotate_at = 64 * kMiB;
  /// 0 keeps every file.
  std::size_t keep_days = 0;
  bool sync = false;
  Also also = Also::nowhere;
  /// The log is a proxy's, which keeps the Reserve and compresses closed files.
  bool tends_folder = false;
};

/// Begins a record.
inline json::Members record(std::string_view type) {
  return json::Members().text("type", type);
}

class Chain;
class CommandRecords;
class Copier;

/// This process's audit log. It may be used from any thread.
class Log {
 public:
  static constexpr std::chrono::seconds kHeadInterval{60};

  /// Writes `start`, if it can. A log that cannot be written is tried again and again.
  Log(Settings settings, json::Members start);
  /// Writes `stop`.
  ~Log();

  /// `records` has the members of each on a line. Returns why none could be written, or an empty string.
  std::string append(std::string_view records);
  std::string append(const json::Members& one) { return append(one.written()); }
  /// Writes an administrator's record, even while calls are refused for lack of room.
  void append_act(const json::Members& one);
  /// Calls `done` on the log's thread once all so far is on the disk, or with why it is not.
  void sync(std::function<void(const std::string& error)> done);

  /// Why the log cannot be written just now, or an empty string.
  [[nodiscard]] std::string trouble() const;
  [[nodiscard]] Refusals& refusals() { return refusals_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  std::string append_locked(std::string_view records);
  void write(std::string_view records);
  [[nodiscard]] bool has_room() const;
  void tend_folder(std::chrono::steady_clock::time_point now);
  void note_trouble(const std::string& error);
  void report_head();
  void maintain();
  void sync_waiting(std::unique_lock<std::mutex>& lock);
  void prune(std::unique_lock<std::mutex>& lock);
  void copy_commands(CommandRecords& commands, std::unique_lock<std::mutex>& lock);

  Settings settings_;
  mutable std::mutex mutex_;
  std::unique_ptr<Chain> chain_;
  std::unique_ptr<Copier> copier_;
  std::string trouble_;
  std::int64_t lost_ = 0;
  std::uint64_t reported_seq_ = 0;
  std::string pruned_before_;
  std::vector<std::function<void(const std::string&)>> to_sync_;
  std::condition_variable wake_;
  Refusals refusals_;
  // These four say when the folder is next compressed.
  std::uint64_t seq_at_last_check_ = 0;
  std::optional<std::uint64_t> files_at_last_compression_;
  std::chrono::steady_clock::time_point last_compression_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_compressing_{false};
  os::BlockingPool compressor_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace callgate::audit
