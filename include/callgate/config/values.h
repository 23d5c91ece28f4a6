#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/base/units.h"
#include "callgate/document/node.h"

namespace callgate::config {

/// A wrong command line. Any other exception is a failure at run time.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// CALLGATE_STATE_DIR for `state-dir`.
std::string variable_for(std::string_view flag);

struct Given {
  std::vector<std::string> values;
  /// What the user called it: `--state-dir`, `CALLGATE_STATE_DIR` or `state.dir`.
  std::string label;
  /// It was given on the command line or in a file, rather than in the environment.
  bool typed = true;
  /// In a file, the values before `${…}` was filled in. Messages quote these, which hold no secret.
  std::vector<std::string> written;
  document::Place place;
  /// A key's value in the file, for a reader that takes its structure apart.
  document::NodePtr node;
  /// Each `${…}` has been filled in, so any that is left is text.
  bool is_filled_in = false;
};

/// Settings by the names of their flags, whether they came from flags or from a config file.
///
/// A wrong flag throws UsageError. A wrong key is reported at its place and reads as absent, so that all of a
/// file's mistakes are found at once.
class Values {
 public:
  Values() = default;
  /// For the map at `place` in a file.
  Values(document::Report& report, document::Place place) : report_(&report), place_(place) {}

  void add(const std::string& name, Given given) { given_.insert_or_assign(name, std::move(given)); }
  [[nodiscard]] const Given* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return given_.contains(name); }
  [[nodiscard]] bool typed(std::string_view name) const { return has(name) && find(name)->typed; }
  [[nodiscard]] bool is_file() const { return report_ != nullptr; }
  [[nodiscard]] std::string label(std::string_view name) const;
  [[nodiscard]] const document::Node* node(std::string_view name) const;

  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  /// A repeatable setting's values in lower case. Each may itself be a list with commas.
  [[nodiscard]] std::vector<std::string> words(std::string_view name) const;
  /// For a list in a file that restricts something, where an empty one could mean all or none.
  [[nodiscard]] std::vector<std::string> one_or_more(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] std::string required(std::string_view name, std::string_view remedy) const;
  /// With `${NAME}` and `${file:PATH}` filled in, as a file's values always are.
  [[nodiscard]] std::string secret(std::string_view name) const;
  /// The same, where what is filled in as a password is escaped.
  [[nodiscard]] std::string secret_url(std::string_view name) const;
  [[nodiscard]] bool toggle(std::string_view name) const;
  [[nodiscard]] std::size_t number(std::string_view name, std::size_t fallback, std::size_t least,
                                   std::size_t most) const;
  [[nodiscard]] Duration duration(std::string_view name, Duration fallback, bool may_be_zero = false) const;
  [[nodiscard]] std::size_t size(std::string_view name, std::size_t fallback) const;
  /// The chosen word in lower case, or empty.
  [[nodiscard]] std::string choice(std::string_view name, const std::vector<std::string_view>& words) const;
  /// Changes when any setting whose name starts with `prefix` does.
  [[nodiscard]] std::string digest(std::string_view prefix = {}) const;

  void complain(std::string_view name, std::string message) const;
  void warn(std::string_view name, std::string message) const;
  /// Quotes `part`, or else the whole value.
  void refuse(std::string_view name, std::string_view wanted,
              std::optional<std::string_view> part = std::nullopt) const;
  /// In a file, a std::runtime_error from `work` becomes a mistake at `name`.
  void attempt(std::string_view name, const std::function<void()>& work) const;

 private:
  [[nodiscard]] document::Place place_of(std::string_view name) const {
    return has(name) ? find(name)->place : place_;
  }

  std::map<std::string, Given, std::less<>> given_;
  document::Report* report_ = nullptr;
  document::Place place_;
};

}  // namespace callgate::config
