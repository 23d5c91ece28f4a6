#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "callgate/document/diagnostics.h"

namespace callgate::admin {

/// A request that is refused.
struct Problem : std::runtime_error {
  Problem(int http_status, const std::string& message, std::string header_lines = {},
          std::vector<document::Diagnostic> mistakes = {})
      : std::runtime_error(message),
        status(http_status),
        fields(std::move(header_lines)),
        diagnostics(std::move(mistakes)) {}

  int status;
  std::string fields;
  std::vector<document::Diagnostic> diagnostics;
  /// For the audit log, if it is a token that was refused. A literal.
  std::string_view failure;
};

}  // namespace callgate::admin
