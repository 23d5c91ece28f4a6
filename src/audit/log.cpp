#include "callgate/audit/log.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "callgate/os/log.h"
#include "chain.h"
#include "command_records.h"
#include "compression.h"
#include "copier.h"

namespace callgate::audit {

using namespace std::chrono_literals;

Log::Log(Settings settings, json::Members start)
    : settings_(std::move(settings)),
      chain_(std::make_unique<Chain>(settings_.folder, settings_.key, settings_.rotate_at, std::move(start))),
      copier_(settings_.also == Also::nowhere ? nullptr : std::make_unique<Copier>(settings_.also)) {
  chain_->sync = settings_.sync;
  append_locked({});
  thread_ = std::thread([this] { maintain(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Log::~Log() {
  {
    const std::lock_guard lock(mutex_);
    append_locked(refusals_.take_summaries(Refusals::Steady::time_point::max()) +
                  std::string(record("stop").written()));
    to_sync_.emplace_back([](const std::string& /*logged already*/) {});
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
  report_head();
}

std::string Log::append(std::string_view records) {
  const std::lock_guard lock(mutex_);
  return append_locked(records);
}

void Log::append_act(const json::Members& one) {
  const std::lock_guard lock(mutex_);
  try {
    write(one.written());
  } catch (const std::runtime_error& error) {
    ++lost_;
    note_trouble(error.what());
  }
}

void Log::write(std::string_view records) {
  const auto lines = chain_->append(records, wall_clock());
  if (copier_) copier_->add(lines);
}

std::string Log::append_locked(std::string_view records) {
  try {
    if (!trouble_.empty()) {
      if (!has_room()) throw std::runtime_error(trouble_);
      write(record("admin").text("action", "recovered").number("records_lost", lost_).written());
      log::info("the audit log can be written again");
      trouble_.clear();
      lost_ = 0;
    }
    write(records);
  } catch (const std::runtime_error& error) {
    lost_ += std::ranges::count(records, '\n') + (records.empty() || records.ends_with('\n') ? 0 : 1);
    note_trouble(error.what());
  }
  return trouble_;
}

/// A short record may fit in the last block of a full disk, and would pass for a recovery.
bool Log::has_room() const {
  struct statvfs disk{};
  if (settings_.tends_folder && !Reserve(settings_.folder).keep()) return false;
  return statvfs(settings_.folder.c_str(), &disk) != 0 || disk.f_blocks == 0 ||
         disk.f_bavail * disk.f_frsize >= 16 * kKiB;
}

void Log::note_trouble(const std::string& error) {
  if (std::exchange(trouble_, error) != error)
    log::error("the audit log cannot be written, so calls are refused: {}", error);
}

std::string Log::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void Log::sync(std::function<void(const std::string& error)> done) {
  const std::lock_guard lock(mutex_);
  to_sync_.push_back(std::move(done));
  wake_.notify_one();
}

void Log::report_head() {
  if (std::exchange(reported_seq_, chain_->head().seq) != chain_->head().seq)
    log::info("audit head {}", chain_->head().to_string());
}

void Log::maintain() {
  std::unique_lock lock(mutex_);
  auto next_check = std::chrono::steady_clock::now();
  auto next_report = next_check;
  CommandRecords commands(settings_.folder);
  for (;;) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_check && !stopping_) {
      next_check = now + 500ms;
      chain_->check_file();
      if (const std::string summaries = refusals_.take_summaries(now);
          !trouble_.empty() || !summaries.empty())
        append_locked(summaries);
      if (settings_.tends_folder) tend_folder(now);
      if (copier_) copy_commands(commands, lock);
      if (settings_.keep_days > 0) prune(lock);
      if (now >= next_report) {
        report_head();
        next_report = now + kHeadInterval;
      }
    }
    wake_.wait_until(lock, next_check, [this] { return stopping_ || !to_sync_.empty(); });
    const bool is_last = stopping_;
    sync_waiting(lock);
    if (is_last) return;
  }
}

/// Compressing waits for a lull in the calls, but not for more than a minute.
void Log::tend_folder(std::chrono::steady_clock::time_point now) {
  constexpr std::uint64_t kBusyRecords = 2000;
  if (trouble_.empty() && !Reserve(settings_.folder).keep())
    note_trouble(
        fmt::format("the disk of {} is nearly full, and the rest is kept for administrators; make room",
                    settings_.folder));
  const std::uint64_t seq = chain_->head().seq;
  const bool is_busy = seq > std::exchange(seq_at_last_check_, seq) + kBusyRecords;
  if (files_at_last_compression_ == chain_->files_begun() || is_compressing_ ||
      (is_busy && now < last_compression_ + 1min))
    return;
  files_at_last_compression_ = chain_->files_begun();
  last_compression_ = now;
  is_compressing_ = true;
  const auto compress = [this](const std::stop_token& stop) {
    try {
      compress_closed_files(settings_.folder, stop);
    } catch (const std::runtime_error& error) {
      log::warn("a closed audit file was not compressed: {}", error.what());
    }
    is_compressing_ = false;
  };
  if (!compressor_.start(compress)) is_compressing_ = false;
}

void Log::copy_commands(CommandRecords& commands, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  try {
    copier_->add(commands.take());
  } catch (const std::runtime_error& error) {
    log::debug("the records of commands will be copied later: {}", error.what());
  }
  lock.lock();
}

/// One sync serves all who are waiting.
void Log::sync_waiting(std::unique_lock<std::mutex>& lock) {
  const auto waiting = std::exchange(to_sync_, {});
  const auto file = chain_->file();
  lock.unlock();
  std::string error;
  if (settings_.sync && !waiting.empty() && file && !os::sync_data(*file)) {
    error = fmt::format("cannot sync in {}: {}", settings_.folder, os::describe_error(errno));
  }
  for (const auto& done : waiting) done(error);
  lock.lock();
  if (!error.empty()) note_trouble(error);
}

/// The record comes first, and is what tells `verify` that older files may be missing.
void Log::prune(std::unique_lock<std::mutex>& lock) {
  const std::string before = day_of(wall_clock() - std::chrono::days(settings_.keep_days));
  if (!trouble_.empty() || std::exchange(pruned_before_, before) == before) return;
  try {
    auto old = list_parts(settings_.folder);
    std::erase_if(old, [&before](const Part& part) { return part.day >= before; });
    const auto notice = record("admin")
                            .text("action", "prune")
                            .text("before", before)
                            .number("files", static_cast<std::int64_t>(old.size()));
    if (old.empty() || !append_locked(notice.written()).empty()) return;
    lock.unlock();
    for (const Part& part : old) {
      for (const auto ending : {std::string_view(), kCompressedEnding})
        unlink((part.path_in(settings_.folder) += ending).c_str());
    }
    lock.lock();
  } catch (const std::runtime_error& error) {
    log::warn("old audit files were not removed: {}", error.what());
  }
}

}  // namespace callgate::audit
