#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Finding, in text, the places that data can be sent to.
namespace callgate::provenance {

struct Mention {
  enum class Kind : std::uint8_t {
    /// A mail address, a bank account, a wallet or a telephone number.
    address,
    link,
    /// A link that begins with `/`.
    path,
    name
  };

  Kind kind;
  /// A view of the text that it was found in.
  std::string_view written;
  /// The same however it is written. For a link, that is its host.
  std::string place;
  /// A whole link, less what makes no difference to where it leads.
  std::string link;

  /// A link to this machine carries nothing out.
  [[nodiscard]] bool is_local() const;
  /// Whether it is a link with no room for data: a registered domain, and nothing before or after it.
  [[nodiscard]] bool is_bare() const;
};

/// A longer link is cut here, and so is never taken for one that was seen.
inline constexpr std::size_t kLongestLink = 8192;

/// Where a link ends is a guess. In what is read the shortest is taken, and in what is sent the longest, so
/// that nothing can be added to a link unseen.
enum class Text : std::uint8_t { read, sent };

/// Gives `take` each address and link, until it returns false. The time is linear.
void find_mentions(std::string_view text, Text kind, const std::function<bool(const Mention&)>& take);

/// What a field such as `to` names. It may be a list with commas, and what is no address or link is a name.
/// It stops after 1,001.
std::vector<Mention> destinations_in(std::string_view field);

/// A field that a tool will open. Nothing, unless that could reach the network.
std::optional<Mention> link_to_open(std::string_view field);

/// Gives `take` each word in lower case, until it returns false.
void find_words(std::string_view text, const std::function<bool(std::string_view word)>& take);

}  // namespace callgate::provenance
