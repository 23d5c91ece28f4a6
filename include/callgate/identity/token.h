#pragma once

#include <string>
#include <string_view>

namespace callgate::identity {

/// The token in an Authorization header, or empty.
std::string_view bearer_token(std::string_view authorization);

/// Recognises one token that the operator has chosen.
class SharedToken {
 public:
  explicit SharedToken(std::string_view token);

  [[nodiscard]] bool matches(std::string_view token) const;
  [[nodiscard]] const std::string& digest() const { return digest_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::string digest_;
  std::size_t size_;
};

}  // namespace callgate::identity
