// The words that a bracket may follow in a statement that only reads.
#pragma once

#include <string_view>

namespace callgate::policy {

/// Keywords and types, which a bracket may follow without making a call.
inline constexpr std::string_view kSqlKeywords =
    "against all and any array as between binary bit by case char character columns cube datetime dec "
    "decimal distinct double else escape except exists explain filter float from group having ilike in "
    "index int integer intersect interval join key lateral like limit materialized not numeric nvarchar "
    "offset on or over overlaps partition regexp rollup row select sets some table then time timestamp "
    "timestamptz to union using value values varbinary varchar varying when where with zone ";

/// Built-in functions that change nothing and reach no file or other server.
inline constexpr std::string_view kSqlFunctions =
    "abs acos adddate addtime age any_value array_agg array_append array_cat array_length array_lower "
    "array_position array_remove array_to_json array_to_string array_upper ascii asin atan atan2 avg bin "
    "bit_and bit_count bit_length bit_or bit_xor bool_and bool_or btrim cardinality cast cbrt ceil ceiling "
    "char_length character_length chr clock_timestamp coalesce col_description concat concat_ws conv "
    "convert convert_tz corr cos cot count covar_pop covar_samp crc32 cume_dist curdate current_database "
    "current_date current_schema current_schemas current_setting current_time current_timestamp "
    "current_user curtime database date date_add date_bin date_format date_part date_sub date_trunc "
    "datediff daterange day dayname dayofmonth dayofweek dayofyear decode degrees dense_rank div elt "
    "encode every exp extract field find_in_set first_value floor format format_type from_base64 from_days "
    "from_unixtime gen_random_uuid generate_series generate_subscripts glob greatest group_concat grouping "
    "hex hour if ifnull iif initcap instr int4range int8range isnull json json_agg json_array "
    "json_array_elements json_array_elements_text json_array_length json_arrayagg json_build_array "
    "json_build_object json_contains json_each json_each_text json_extract json_extract_path "
    "json_extract_path_text json_group_array json_group_object json_keys json_length json_object "
    "json_object_agg json_object_keys json_objectagg json_quote json_search json_table json_to_record "
    "json_to_recordset json_tree json_type json_typeof json_unquote json_valid json_value jsonb_agg "
    "jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array "
    "jsonb_build_object jsonb_each jsonb_each_text jsonb_extract_path jsonb_extract_path_text "
    "jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_query jsonb_pretty jsonb_to_record "
    "jsonb_to_recordset jsonb_typeof julianday justify_interval lag last_day last_value lcase lead least "
    "left length ln locate log log10 log2 lower lpad ltrim make_date make_interval make_timestamp makedate "
    "match max md5 median mid min minute mod mode month monthname now nth_value ntile nullif numrange "
    "obj_description octet_length overlay percent_rank percentile_cont percentile_disc pg_column_size "
    "pg_database_size pg_get_constraintdef pg_get_expr pg_get_functiondef pg_get_indexdef pg_get_userbyid "
    "pg_get_viewdef pg_indexes_size pg_relation_size pg_size_pretty pg_table_is_visible pg_table_size "
    "pg_total_relation_size pg_typeof pi plainto_tsquery position pow power pragma_foreign_key_list "
    "pragma_index_list pragma_table_info printf quarter quote quote_ident quote_literal radians rand "
    "random rank regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array "
    "regexp_split_to_table regexp_substr regr_intercept regr_slope repeat replace reverse right round "
    "row_number row_to_json rpad rtrim sec_to_time second sha1 sha2 sha256 sign similarity sin soundex "
    "split_part sqlite_version sqrt starts_with std stddev stddev_pop stddev_samp str_to_date strcmp "
    "strftime string_agg string_to_array strpos subdate substr substring substring_index sum sysdate tan "
    "time_format time_to_sec timediff timestampadd timestampdiff timezone to_base64 to_char to_date "
    "to_days to_hex to_json to_jsonb to_number to_regclass to_timestamp to_tsquery to_tsvector total "
    "translate trim trunc truncate ts_headline ts_rank tsrange tstzrange typeof ucase unhex unicode "
    "unix_timestamp unixepoch unnest upper user utc_date utc_timestamp uuid var_pop var_samp variance "
    "version websearch_to_tsquery week weekday weekofyear width_bucket year yearweek ";

}  // namespace callgate::policy
