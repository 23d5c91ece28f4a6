#include "callgate/mcp/id.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "callgate/base/text.h"
#include "callgate/json/reader.h"
#include "callgate/json/repair.h"

namespace callgate::mcp {

Id Id::from_integer(std::int64_t number) {
  constexpr std::int64_t kExact = 1'000'000'000'000'000;
  if (number < 0 || number >= kExact) return from_text(std::to_string(number));
  Id id;
  id.key_ = id.text_ = std::to_string(number);
  return id;
}

Id Id::from_text(std::string_view json) {
  constexpr std::size_t kExactDigits = 15;
  Id id;
  if (json.size() > kMaxSize) return id;
  if (json.starts_with('"')) {
    thread_local json::Reader reader;
    const json::Value value = reader.read(json).root;
    if (!value.exists()) return id;
    id.key_.append("\"").append(value.string());
  } else if (!json::is_number(json)) {
    return id;
  } else if (json.size() <= kExactDigits && std::all_of(json.begin(), json.end(), text::is_digit)) {
    id.key_ = json;
  } else {
    // Adding zero turns -0 into 0.
    id.key_ = fmt::format("{:.17g}", std::strtod(std::string(json).c_str(), nullptr) + 0.0);
  }
  id.text_ = json;
  return id;
}

}  // namespace callgate::mcp
