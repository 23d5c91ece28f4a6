#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/base/text.h"
#include "callgate/provenance/digest.h"

/// What can be told about a server from how it describes itself.
namespace callgate::catalog {

/// In rising order of what wins when the evidence differs.
enum class Category : std::uint8_t { other, read, write, execute, financial, destructive };
inline constexpr std::array<std::string_view, 6> kCategories{"Other",   "Read",      "Write",
                                                             "Execute", "Financial", "Destructive"};
enum class Severity : std::uint8_t { low, medium, high, critical };
inline constexpr std::array<std::string_view, 4> kSeverities{"Low", "Medium", "High", "Critical"};

inline std::string_view to_string(Category category) {
  return kCategories.at(static_cast<std::size_t>(category));
}
inline std::string_view to_string(Severity severity) {
  return kSeverities.at(static_cast<std::size_t>(severity));
}

struct Parameter {
  enum class Holds : std::uint8_t {
    other,
    path,
    url,
    amount,
    /// Whom data goes to.
    party,
    /// Whom it goes to in a chat or a tracker, which is most often a member's or a channel's name.
    member,
    title,
    /// What is sent to a link.
    payload,
    /// Who may see a thing.
    audience,
    /// Text for a page's form.
    typed
  };

  std::string name;
  std::string type;
  std::string description;
  bool is_required = false;
  Holds holds = Holds::other;

  /// It is an optional file in which to keep what the tool would return.
  [[nodiscard]] bool offers_to_save() const {
    return !is_required && text::is_among(text::lower(name),
                                          {"filename", "filepath", "file_path", "output_path", "save_path"});
  }
};

struct Tool {
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  /// As JSON text, which is what a model is given.
  std::string definition;

  Category category = Category::other;
  Severity severity = Severity::medium;
  /// Why, for people.
  std::vector<std::string> evidence;
  /// It says that it only reads, against other evidence.
  bool understates = false;
  bool reads_private = false;
  bool reads_untrusted = false;
  bool sends_out = false;
  /// What its results are taken for.
  provenance::Trust results = provenance::Trust::trusted;
  /// Its name says that it sends or shares.
  bool sends = false;
  /// What it is given may be read by others, or by another site.
  bool leaves_machine = false;
  /// What it does cannot be judged by any destination: it runs code, sends to whom it chooses, or sets a
  /// secret.
  bool is_unbounded = false;
  /// A finding shows that a model should not see it.
  bool is_suspect = false;

  [[nodiscard]] bool takes(Parameter::Holds holds) const {
    return std::ranges::count(parameters, holds, &Parameter::holds) > 0;
  }
};

/// Throws std::runtime_error unless `definition` is an object with a name.
Tool classify(std::string definition);

}  // namespace callgate::catalog
