#include "callgate/policy/sql.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include "support/dice.h"
#include "support/policy_run.h"

namespace callgate::policy {
namespace {

TEST(Sql, AdmitsWhatOnlyReads) {
  for (const char* sql :
       {"select 1",
        "  SELECT * FROM t WHERE name = 'a;b' ; ",
        "select 'it''s', \"delete\", `update` from t",
        "-- drop\nWITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT * FROM n",
        "/* insert */ select count(*) from t where a in (select 1) having sum(a) > 1.5e+3",
        "select a::numeric(10, 2), b->>'c', row_number() over (partition by a order by b) from t",
        "select a from t where c = $1",
        "(select 1) union (select 2)",
        "explain analyze select 1",
        "show create table t",
        "describe t",
        "pragma table_info(t)",
        "values (1), (2)",
        "pragma main.table_info(t)",
        "select l.lo_revenue, l.procedure from l",
        "select 1 where a::text in ('x (y)')",
        "with a as (select 1), b(x) as (values (1)), c(y) as materialized (select 2) select 1",
        "select 1 where é in (1)",
        "select updated_at, replace(a, 'x', 'y') from t",
        "select * from t where a like 'x\\_y'",
        "select größe from t\r\n-- the end\r\n"})
    EXPECT_TRUE(only_reads(sql).yes()) << sql;
}

TEST(Sql, RefusesWhatWritesOrLocks) {
  for (const char* sql : {"",
                          ";",
                          "-- select",
                          "delete from t",
                          "select 1; drop table t",
                          "select 1; select 2",
                          "with x as (delete from t returning *) select * from x",
                          "with x as (select 1) replace into t values (1)",
                          "select * into u from t",
                          "select 1 into outfile '/tmp/x'",
                          "select * from t for update",
                          "select * from t for share",
                          "select * from t lock in share mode",
                          "explain analyze delete from t",
                          "explain analyze create table u as select 1",
                          "select @a := 1",
                          "select nextval('s')",
                          "pragma user_version = 1",
                          "pragma writable_schema(1)",
                          "call tidy()",
                          "attach 'x' as y",
                          "set role admin",
                          "copy t to program 'id'"})
    EXPECT_FALSE(only_reads(sql).yes()) << sql;
}

TEST(Sql, RefusesFunctionsThatItDoesNotKnow) {
  for (const char* sql :
       {"select pg_read_file('/etc/passwd')", "select load_extension('x')", "select sleep (9)",
        "select \"pg_sleep\"(9)", "select setval/**/('s', 1)", "select mine.count(1)", "select (9).pg_sleep",
        "select créécount(1)", "select x.gin_clean_pending_list from x",
        "select * from t, f(x) as (values int)", "select * from dblink_exec('x')"})
    EXPECT_FALSE(only_reads(sql).yes()) << sql;
  testing::PolicyRun run("tools: {q: {conditions: [{path: args.sql, op: sql_read_only, value: [ST_Area]}]}}");
  EXPECT_EQ(run.code("q", R"x({"sql": "select st_area(a) from t"})x"), "allowed");
  EXPECT_EQ(run.code("q", R"({"sql": ["select 1"]})"), "condition_failed");
}

TEST(Sql, RefusesWhatDialectsReadDifferently) {
  for (const char* sql :
       {R"(select '\'; drop table t; --')", "select 1 --x\n", "select 1 # '\n; drop table t; -- '",
        "select $$'$$; drop table t; -- '", "select 1 /*! ; drop table t */",
        "select 1 /* /* */ '*/; drop table t; -- '", "select 1 -- a\r; drop table t",
        "select ['], 1; drop table t; -- ']", "select `'`; drop table t; -- '", "select 1into u",
        "select 'open", "select 1 /* open"})
    EXPECT_FALSE(only_reads(sql).yes()) << sql;
}

/// How many statements SQLite finds before any mistake, with 2 for one that writes.
int statements_for(sqlite3* database, const std::string& sql) {
  int count = 0;
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database, rest, -1, &statement, &rest) != SQLITE_OK) break;
    if (statement != nullptr) count += sqlite3_stmt_readonly(statement) != 0 ? 1 : 2;
    sqlite3_finalize(statement);
  }
  return count;
}

TEST(Sql, NeverAdmitsWhatSqliteWouldWrite) {
  sqlite3* database = nullptr;
  ASSERT_EQ(sqlite3_open(":memory:", &database), SQLITE_OK);
  ASSERT_EQ(sqlite3_exec(database, "create table t(a)", nullptr, nullptr, nullptr), SQLITE_OK);
  testing::Dice dice(1);
  const auto noise = [&dice] {
    std::string text;
    for (std::size_t count = dice.below(5); count > 0; --count)
      text += dice.pick({"'", "'", "\"", "`", "[", "]", "-- ", "--", "\n", "\r", "/*", "*/", "\\", " ", "a",
                         ",", ":a(", "$a(", ")"});
    return text;
  };
  int writing = 0;
  int admitted = 0;
  for (int i = 0; i < 60'000; ++i) {
    std::string sql = dice.pick({"select 1 ", "select ", "with x as (select 1) "});
    sql += noise();
    sql += dice.pick({"; delete from t; ", " delete from t "});
    sql += noise();
    const bool writes = statements_for(database, sql) > 1;
    const bool passes = only_reads(sql).yes();
    ASSERT_FALSE(writes && passes) << sql;
    writing += writes ? 1 : 0;
    admitted += passes ? 1 : 0;
  }
  sqlite3_close(database);
  EXPECT_GT(writing, 1000);
  EXPECT_GT(admitted, 1000);
}

}  // namespace
}  // namespace callgate::policy
