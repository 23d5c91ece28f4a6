#include "callgate/json/writer.h"

namespace callgate::json {

Members& Members::named(std::string_view key, std::string_view json) {
  separate();
  append(written_, quote(key), ":", json);
  return *this;
}

Members& Members::text(std::string_view key, std::string_view value) {
  return plain_prefix(value) == value.size() ? word(key, value) : raw(key, quote(value));
}

Members& Members::texts(std::string_view key, const std::vector<std::string>& values) {
  return raw(key, list(values, quote));
}

Members& Members::add(const Members& more) {
  if (more.written_.size() > 0) separate();
  append(written_, more.written_);
  return *this;
}

std::string Members::object() const {
  return std::string("{").append(written()) + "}";
}

}  // namespace callgate::json
