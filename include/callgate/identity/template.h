#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/identity/caller.h"
#include "callgate/os/secrets.h"

namespace callgate::identity {

/// A config's text, in which `${caller.name}` and `${caller.claims.X}` are filled in for each caller.
class Template {
 public:
  /// Where the result goes, which decides what a caller's part of it may hold.
  enum class Use : std::uint8_t { header, path, url };
  using ReadSecret = std::function<std::string(const std::string& path)>;

  Template() = default;
  /// Fills in all that is the same for every caller. Files are relative to `folder`.
  /// Throws std::runtime_error.
  Template(std::string_view written, const std::string& folder, const ReadSecret& read_secret,
           os::Text kind = os::Text::plain);

  [[nodiscard]] bool is_per_caller() const;
  /// The files that fill() may read, with `*` for each caller's part.
  [[nodiscard]] std::vector<std::string> file_patterns() const;
  /// The text, with `stand_in` for each caller's part.
  [[nodiscard]] std::string sample(std::string_view stand_in = {}) const;
  /// Reads files. Throws std::runtime_error if a part is missing or unfit; the message holds no secret.
  [[nodiscard]] std::string fill(const Caller& caller, Use use) const;

 private:
  struct Part {
    enum class Kind : std::uint8_t { text, name, claim, file };
    Kind kind;
    /// The text, the claim's name, or the folder of the file.
    std::string words;
    std::shared_ptr<const Template> path;
  };

  void add_file(std::string_view written, const std::string& folder, const ReadSecret& read_secret);

  std::vector<Part> parts_;
};

}  // namespace callgate::identity
