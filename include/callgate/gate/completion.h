#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "callgate/json/value.h"

namespace callgate::gate {

/// A request to complete one variable of a resource's URI template, whose answer names resources.
class Completion {
 public:
  /// `params` are those of `completion/complete`.
  Completion(std::string_view uri_template, json::Value params);

  /// The response without the values whose URIs are not kept. Nothing, if all are.
  [[nodiscard]] std::optional<std::string> filter(
      std::string_view response, const std::function<bool(const std::string& uri)>& keep) const;

 private:
  /// The URI on each side of the variable, with those that the client has given filled in.
  std::string before_;
  std::string after_;
};

}  // namespace callgate::gate
