#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

#include "callgate/json/tree.h"

namespace callgate::document {

/// Lines and columns count from 1; a column counts characters.
struct Place {
  std::uint32_t line = 1;
  std::uint32_t column = 1;
  auto operator<=>(const Place&) const = default;
};

enum class Severity : std::uint8_t { mistake, warning };

struct Diagnostic {
  Severity severity;
  std::string file;
  Place place;
  std::string message;

  /// `file:line:column: message`, safe for a terminal.
  [[nodiscard]] std::string to_string() const;
  /// A warning does not say here that it is one, since the log has levels of its own.
  [[nodiscard]] std::string for_log() const {
    return Diagnostic{Severity::mistake, file, place, message}.to_string();
  }
  [[nodiscard]] json::Tree to_json() const;
  bool operator==(const Diagnostic&) const = default;
};

/// Collects what is wrong with one file, so that all of it can be reported at once.
class Report {
 public:
  static constexpr std::size_t kMostOfEach = 200;

  explicit Report(std::string file) : file_(std::move(file)) {}

  void mistake(Place place, std::string message) {
    add(Severity::mistake, mistakes_, place, std::move(message));
  }
  void warning(Place place, std::string message) {
    add(Severity::warning, warnings_, place, std::move(message));
  }

  /// These two format the message from one or more arguments.
  template <typename... Args>
  void mistake(Place place, fmt::format_string<Args...> format, Args&&... args)
    requires(sizeof...(Args) > 0)
  {
    mistake(place, fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void warning(Place place, fmt::format_string<Args...> format, Args&&... args)
    requires(sizeof...(Args) > 0)
  {
    warning(place, fmt::format(format, std::forward<Args>(args)...));
  }

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] std::size_t mistakes() const { return mistakes_; }
  /// In the order of the file.
  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  void add(Severity severity, std::size_t& count, Place place, std::string message);

  std::string file_;
  std::vector<Diagnostic> diagnostics_;
  std::size_t mistakes_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace callgate::document
