#pragma once

#include <map>
#include <string>
#include <vector>

#include "callgate/base/headers.h"
#include "callgate/json/value.h"
#include "callgate/mcp/replies.h"

namespace callgate::mcp {

/// The arguments that tools want repeated in `Mcp-Param-*` headers, as their schemas say with `x-mcp-header`.
class ParamHeaders {
 public:
  static constexpr std::size_t kMostTools = 10'000;
  static constexpr std::size_t kMostForATool = 64;
  /// This limits a header's name, and each key that leads to its argument.
  static constexpr std::size_t kLongestName = 256;

  /// `response` answers a `tools/list`.
  void learn(std::string_view response);

  /// `params` are those of a `tools/call`.
  void add_to(Headers& headers, json::Value params) const;
  [[nodiscard]] std::optional<Error> check(const Headers& headers, json::Value params) const;
  [[nodiscard]] bool empty() const { return tools_.empty(); }

 private:
  struct Param {
    std::string header;
    std::vector<std::string> keys;
  };

  static void find(json::Value schema, std::vector<std::string>& keys, std::vector<Param>& found);
  /// Each header of this call's tool, with its argument, which may be missing.
  [[nodiscard]] std::vector<std::pair<std::string_view, json::Value>> arguments_of(json::Value params) const;

  std::map<std::string, std::vector<Param>, std::less<>> tools_;
};

}  // namespace callgate::mcp
