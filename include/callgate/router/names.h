#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "callgate/mcp/lists.h"
#include "callgate/router/messages.h"

namespace callgate::router {

/// How one server's names appear at a merged URL. Each begins with the server's label, and depends on nothing
/// but the two names, so it is the same in every process and says which server it is of.
class Names {
 public:
  static constexpr std::size_t kLongest = 48;

  explicit Names(std::string_view server);

  /// For a tool or a prompt: `SERVER__NAME`. A name that does not fit is cut, and ends in its hash.
  [[nodiscard]] std::string name(std::string_view own) const;
  /// For a resource or a template: `SERVER+URI`, but `ui://SERVER/…` for a page, whose scheme hosts rely on.
  [[nodiscard]] std::string uri(std::string_view own) const;
  /// For what a server makes up, such as the id of a task or a question: `SERVER:TOKEN`.
  [[nodiscard]] std::string token(std::string_view own) const;

  // These undo the three above. Each gives nothing for another server's.
  /// It is still cut if may_be_cut().
  [[nodiscard]] std::optional<std::string> own_name(std::string_view shown) const;
  [[nodiscard]] std::optional<std::string> own_uri(std::string_view shown) const;
  [[nodiscard]] std::optional<std::string> own_token(std::string_view shown) const;

  /// Whether it ends like a name that was cut, so that only the server's list can say what it stands for.
  static bool may_be_cut(std::string_view shown);

 private:
  std::string label_;
  std::string scheme_;
};

}  // namespace callgate::router
