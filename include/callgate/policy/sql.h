#pragma once

#include <span>
#include <string>
#include <string_view>

#include "callgate/policy/truth.h"

namespace callgate::policy {

/// Whether `sql` is one statement that only reads, to PostgreSQL, MySQL and SQLite alike. Beside the built-in
/// functions that are known to be harmless it may call `more_functions`, which are in lower case.
Truth only_reads(std::string_view sql, std::span<const std::string> more_functions = {});

}  // namespace callgate::policy
