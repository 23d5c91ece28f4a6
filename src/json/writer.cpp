#include "callgate/json/writer.h"

#include <vector>

#include "callgate/base/text.h"
#include "callgate/json/spans.h"

namespace callgate::json {

Members& Members::named(std::string_view key, std::string_view json) {
  separate();
  written_.append(quote(key), ":", json);
  return *this;
}

Members& Members::text(std::string_view key, std::string_view value) {
  return plain_prefix(value) == value.size() ? word(key, value) : raw(key, quote(value));
}

Members& Members::texts(std::string_view key, const std::vector<std::string>& values) {
  raw(key, "[");
  for (const std::string& value : values) written_.append(&value != values.data() ? "," : "", quote(value));
  written_.append("]");
  return *this;
}

Members& Members::add(const Members& more) {
  if (!more.written_.empty()) separate();
  written_.append(more.written_);
  return *this;
}

std::string Members::object() const {
  return std::string("{").append(written_) + "}";
}

}  // namespace callgate::json
