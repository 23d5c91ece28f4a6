#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

struct sqlite3;
struct sqlite3_stmt;

/// A thin layer over SQLite's C interface. Every failure is thrown.
namespace callgate::store::sqlite {

struct Error : std::runtime_error {
  Error(int result, const std::string& message) : std::runtime_error(message), code(result) {}
  static Error damage(const std::string& how);
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] bool is_damage() const;
  int code;
};

/// A statement that is being run. What was bound must outlive it.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  Rows(Rows&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)), bound_(other.bound_) {}
  ~Rows();

  void bind(std::int64_t number);
  void bind(std::string_view text);
  bool next();
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

class Database {
 public:
  using Clock = std::chrono::steady_clock;

  /// The file must exist. ":memory:" opens a database in memory.
  explicit Database(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Another's lock is waited for until then.
  void set_busy_deadline(Clock::time_point deadline) { deadline_ = deadline; }
  void use_write_ahead_log();

  /// `sql` is a literal, and is compiled once.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(prepare(sql));
    (rows.bind(values), ...);
    return rows;
  }
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  void run_script(const std::string& sql);
  std::int64_t integer(const char* sql);
  /// Empties the write-ahead log, in which erased text lingers. False if others are in the way.
  bool wipe_log();
  /// Whether the next commit may wait for the disk, to empty the write-ahead log or to begin it anew.
  [[nodiscard]] bool may_sync_next() const { return pages_ == 0 || pages_ >= stuck_at_ + kLogPages; }
  /// Within a write transaction: whether nobody else has written since this connection last did.
  bool is_as_last_committed();
  /// Whether its name now leads to another file, or none.
  bool has_moved();
  /// Does nothing outside a transaction.
  void roll_back() noexcept;
  /// The bytes of a file with this content.
  std::string image();

 private:
  static constexpr int kLogPages = 1000;

  sqlite3_stmt* prepare(const char* sql);
  unsigned data_version();
  void checkpoint(int pages);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  Clock::time_point deadline_;
  /// How many the write-ahead log had at the last commit.
  int pages_ = 0;
  /// How many it had when a checkpoint last failed, or 0.
  int stuck_at_ = 0;
  std::optional<unsigned> committed_version_;
};

}  // namespace callgate::store::sqlite
