#include "callgate/policy/sql.h"

#include "callgate/base/text.h"
#include "callgate/base/units.h"
#include "targets.h"

namespace callgate::fuzz {
namespace {

void check_sql(std::string_view input) {
  // What is added below must not take a statement over the limit of 1 MiB.
  const std::string sql(input.substr(0, kMiB / 2));
  const policy::Truth reads = policy::only_reads(sql);
  // The line end closes a comment, and a quote that stays open is a doubt.
  require(!policy::only_reads(sql + "\n;delete from t").yes());
  require(!policy::only_reads(sql + "\ninto outfile o").yes());
  require(!policy::only_reads("delete from t;" + sql).yes());
  for (const std::string& same : {text::lower(sql), "/* why */ " + sql}) {
    const policy::Truth again = policy::only_reads(same);
    require(again.yes() == reads.yes() && again.why() == reads.why());
  }
  require(!reads.yes() || policy::only_reads(sql + "\n;").yes());
  // Allowing more functions can only turn a doubt into a yes.
  const std::array<std::string, 2> more{"f", "app.total"};
  const policy::Truth with_more = policy::only_reads(sql, more);
  require(with_more.no() == reads.no() && (with_more.yes() || !reads.yes()));
}

}  // namespace

Target sql_target() {
  return {"sql",
          check_sql,
          {"SELECT count(*), 'it''s; drop' FROM `a b` t WHERE t.\"x\" > 1e+3 AND y = $1 -- why\r\n;",
           "WITH t(a, b) AS (VALUES (1, 0x1f)), u(c) AS MATERIALIZED (SELECT f(2)) TABLE t",
           "EXPLAIN (ANALYZE, FORMAT JSON) SELECT DISTINCT ON (a) app.total(b[1]) /* c */ FROM t",
           "SELECT * FROM pg_catalog.pg_class", "pragma main.table_info('t')", "show create table t",
           "select (1).pg_sleep, @a := 2 for share", "select [a'] from t where b = :v(') /*! , 1 */ # \\",
           "select 'é\\\\', é(1), U&\"a\"; update t set a = $$b$$"}};
}

}  // namespace callgate::fuzz
