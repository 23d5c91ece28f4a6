#include "callgate/config/values.h"

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/os/log.h"
#include "callgate/os/secrets.h"

namespace callgate::config {

std::string variable_for(std::string_view flag) {
  std::string name = "CALLGATE_";
  for (const char c : flag) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

const Given* Values::find(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? nullptr : &found->second;
}

std::string Values::label(std::string_view name) const {
  return has(name) ? find(name)->label : fmt::format("--{}", name);
}

const document::Node* Values::node(std::string_view name) const {
  return has(name) ? find(name)->node.get() : nullptr;
}

std::vector<std::string> Values::all(std::string_view name) const {
  return has(name) ? find(name)->values : std::vector<std::string>();
}

std::vector<std::string> Values::words(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    for (const auto item : text::split(value, ',')) items.push_back(text::lower(text::trim(item)));
  }
  return items;
}

std::vector<std::string> Values::one_or_more(std::string_view name) const {
  if (has(name) && all(name).empty()) complain(name, label(name) + " is empty; list some, or leave it out");
  return all(name);
}

std::string Values::text(std::string_view name, std::string_view fallback) const {
  const auto values = all(name);
  return values.empty() ? std::string(fallback) : values.back();
}

std::string Values::required(std::string_view name, std::string_view remedy) const {
  if (!has(name)) complain(name, std::string(remedy));
  return text(name);
}

std::string Values::secret(std::string_view name) const {
  return has(name) && find(name)->is_filled_in ? text(name) : os::expand_secrets(text(name));
}

std::string Values::secret_url(std::string_view name) const {
  return has(name) && find(name)->is_filled_in ? text(name) : os::expand_secrets(text(name), os::Text::url);
}

bool Values::toggle(std::string_view name) const {
  const auto word = text::lower(text(name, "false"));
  if (text::is_among(word, {"true", "1", "yes", "on"})) return true;
  if (!text::is_among(word, {"false", "0", "no", "off"})) refuse(name, "true or false");
  return false;
}

std::size_t Values::number(std::string_view name, std::size_t fallback, std::size_t least,
                           std::size_t most) const {
  if (!has(name)) return fallback;
  const auto value = text::parse_unsigned(text(name));
  if (value && *value >= least && *value <= most) return *value;
  refuse(name, fmt::format("a whole number from {} to {}", least, most));
  return fallback;
}

Duration Values::duration(std::string_view name, Duration fallback, bool may_be_zero) const {
  const auto value = has(name) ? parse_duration(text(name)) : fallback;
  if (value && (*value != Duration::zero() || may_be_zero)) return *value;
  refuse(name, "a time above zero, such as 30s or 5m");
  return fallback;
}

std::size_t Values::size(std::string_view name, std::size_t fallback) const {
  const auto value = has(name) ? parse_size(text(name)) : fallback;
  if (value && *value > 0 && *value < 4096 * kMiB) return *value;
  refuse(name, "a size under 4 GiB, such as 64KiB or 16MiB");
  return fallback;
}

std::string Values::choice(std::string_view name, const std::vector<std::string_view>& words) const {
  auto word = text::lower(text(name));
  if (!has(name) || text::is_among(word, words)) return word;
  refuse(name, text::one_of(words));
  return {};
}

std::string Values::digest(std::string_view prefix) const {
  std::string all;
  for (const auto& [name, given] : given_) {
    if (!name.starts_with(prefix)) continue;
    for (const std::string& value : given.values) all += fmt::format("{}={}:{}", name, value.size(), value);
  }
  return crypto::sha256(all);
}

void Values::complain(std::string_view name, std::string message) const {
  if (!is_file()) throw UsageError(message);
  // A value that could not be read has had its mistake.
  const Given* given = find(name);
  if (given == nullptr || given->values.size() == given->written.size())
    report_->mistake(place_of(name), std::move(message));
}

void Values::warn(std::string_view name, std::string message) const {
  if (is_file()) {
    report_->warning(place_of(name), std::move(message));
  } else {
    log::write(log::Level::warn, message);
  }
}

void Values::refuse(std::string_view name, std::string_view wanted,
                    std::optional<std::string_view> part) const {
  const Given* given = find(name);
  const bool may_hold_secret = is_file() && given != nullptr && given->written != given->values;
  const std::string shown =
      may_hold_secret ? text::join(given->written, ", ") : std::string(part.value_or(text(name)));
  complain(name, fmt::format("{} cannot be {}; give {}", label(name), text::quote(shown), wanted));
}

void Values::attempt(std::string_view name, const std::function<void()>& work) const {
  try {
    work();
  } catch (const std::runtime_error& error) {
    if (!is_file()) throw;
    complain(name, error.what());
  }
}

}  // namespace callgate::config
