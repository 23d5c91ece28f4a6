#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace callgate {

/// What counters hold: a decimal that is exact to six places.
class Amount {
 public:
  using Micros = __int128;
  static constexpr Micros kUnit = 1'000'000;

  constexpr Amount() = default;
  static constexpr Amount whole(std::int64_t units) { return Amount(units * kUnit); }
  static constexpr Amount step() { return Amount(1); }
  /// No counter goes above this, which is 10^20.
  static constexpr Amount ceiling() { return Amount(Micros{10'000'000'000} * 10'000'000'000 * kUnit); }

  /// An unsigned number in JSON's grammar, rounded up to six places. Anything above ceiling() becomes the
  /// next amount after it, which no limit admits.
  static std::optional<Amount> parse(std::string_view number);
  /// Like parse(), but nothing if that would change the number.
  static std::optional<Amount> parse_exact(std::string_view number);

  /// "12", "0.25".
  [[nodiscard]] std::string to_string() const;
  /// Writes the amount in millionths, as an integer.
  [[nodiscard]] std::string to_micros() const;
  static std::optional<Amount> from_micros(std::string_view digits);

  auto operator<=>(const Amount&) const = default;
  constexpr Amount operator+(Amount other) const { return Amount(micros_ + other.micros_); }
  constexpr Amount operator-(Amount other) const { return Amount(micros_ - other.micros_); }

  /// How many whole times `part` fits, up to 10^15.
  [[nodiscard]] constexpr std::uint64_t times(Amount part) const {
    constexpr Micros kMost = 1'000'000'000'000'000;
    return static_cast<std::uint64_t>(
        part.micros_ == 0 ? kMost : std::clamp<Micros>(micros_ / part.micros_, 0, kMost));
  }
  constexpr Amount operator*(std::uint64_t count) const { return Amount(micros_ * count); }

 private:
  explicit constexpr Amount(Micros micros) : micros_(micros) {}
  static std::optional<Amount> read(std::string_view number, long scale, bool may_round);

  Micros micros_ = 0;
};

}  // namespace callgate
