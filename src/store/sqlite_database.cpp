#include "sqlite_database.h"

#include <sqlite3.h>

#include <thread>

namespace callgate::store::sqlite {
namespace {

using namespace std::chrono_literals;

void check(sqlite3* handle, int result) {
  if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
    throw Error(result, sqlite3_errmsg(handle));
}

}  // namespace

Error Error::damage(const std::string& how) {
  return {SQLITE_CORRUPT, how};
}

bool Error::is_busy() const {
  return code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_PROTOCOL;
}

bool Error::is_damage() const {
  // The statements are fixed, so a plain error means that the tables are not ours.
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
}

Rows::~Rows() {
  sqlite3_reset(statement_);
}

void Rows::bind(std::int64_t number) {
  check(sqlite3_db_handle(statement_), sqlite3_bind_int64(statement_, ++bound_, number));
}

void Rows::bind(std::string_view text) {
  check(sqlite3_db_handle(statement_),
        sqlite3_bind_text64(statement_, ++bound_, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                            SQLITE_UTF8));
}

bool Rows::next() {
  const int result = sqlite3_step(statement_);
  check(sqlite3_db_handle(statement_), result);
  return result == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Rows::text(int column) const {
  const auto* characters = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return {characters, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(const std::string& path) : handle_(nullptr, sqlite3_close) {
  // Counting its memory takes a lock for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(opened, result);
  // SQLite's own handler backs off so far that a writer can lose its turn for over a second.
  const auto wait = [](void* self, int /*tries*/) {
    if (Clock::now() >= static_cast<Database*>(self)->deadline_) return 0;
    std::this_thread::sleep_for(1ms);
    return 1;
  };
  sqlite3_busy_handler(opened, wait, this);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

void Database::use_write_ahead_log() {
  // When processes start together this is refused without a call to the busy handler.
  while (sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) == SQLITE_BUSY &&
         Clock::now() < deadline_) {
    std::this_thread::sleep_for(1ms);
  }
  run_script(
      "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA "
      "journal_size_limit = 8388608");
  const auto committed = [](void* self, sqlite3* /*handle*/, const char* /*name*/, int pages) {
    static_cast<Database*>(self)->checkpoint(pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle_.get(), committed, this);
}

/// The automatic checkpoint yields to other writers, so under their load the log would never start over.
void Database::checkpoint(int pages) {
  pages_ = pages;
  committed_version_ = data_version();
  if (pages < stuck_at_) stuck_at_ = 0;
  // A commit that has no time to wait leaves the checkpoint to the next.
  if (pages < stuck_at_ + kLogPages || Clock::now() >= deadline_) return;
  deadline_ = Clock::now() + 50ms;
  const int result =
      sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_RESTART, nullptr, nullptr);
  // A long reader, such as a backup, must not cost every commit that wait.
  stuck_at_ = result == SQLITE_OK ? 0 : pages;
}

sqlite3_stmt* Database::prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    check(handle_.get(),
          sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  }
  return statement;
}

void Database::run_script(const std::string& sql) {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::integer(const char* sql) {
  Rows rows = query(sql);
  return rows.next() ? rows.integer(0) : 0;
}

bool Database::wipe_log() {
  pages_ = 0;
  deadline_ = Clock::now() + 50ms;
  return sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr) ==
         SQLITE_OK;
}

unsigned Database::data_version() {
  unsigned version = 0;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

bool Database::is_as_last_committed() {
  return sqlite3_txn_state(handle_.get(), nullptr) == SQLITE_TXN_WRITE &&
         committed_version_ == data_version();
}

bool Database::has_moved() {
  int moved = 0;
  return sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK &&
         moved != 0;
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0)
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

std::string Database::image() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      sqlite3_serialize(handle_.get(), "main", &size, 0), sqlite3_free);
  if (!bytes) throw Error(SQLITE_NOMEM, "out of memory");
  return {bytes.get(), bytes.get() + size};
}

}  // namespace callgate::store::sqlite
