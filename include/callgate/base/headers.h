#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "callgate/base/buffer.h"
#include "callgate/base/text.h"

namespace callgate {

struct Header {
  std::string_view name;
  std::string_view value;
};

/// Header fields in the order received, in one buffer. Names compare without regard to case.
/// Views into it last until it is changed or moved.
class Headers {
 public:
  class Iterator {
   public:
    explicit Iterator(const char* at) : at_(at) {}
    Header operator*() const {
      const Sizes sizes = this->sizes();
      return {{at_ + sizeof(Sizes), sizes.name}, {at_ + sizeof(Sizes) + sizes.name, sizes.value}};
    }
    void operator++() { at_ += sizeof(Sizes) + sizes().name + sizes().value; }
    bool operator==(const Iterator&) const = default;

   private:
    friend class Headers;
    struct Sizes {
      std::uint32_t name;
      std::uint32_t value;
    };
    [[nodiscard]] Sizes sizes() const {
      Sizes read{};
      std::memcpy(&read, at_, sizeof(read));
      return read;
    }
    const char* at_;
  };

  Headers() = default;
  Headers(const Headers& other) : shapes_(other.shapes_) { append(records_, other.records_); }
  Headers(Headers&&) noexcept = default;
  Headers& operator=(const Headers& other) { return *this = Headers(other); }
  Headers& operator=(Headers&&) noexcept = default;
  Headers(std::initializer_list<Header> headers) {
    for (const Header& header : headers) add(header.name, header.value);
  }

  void add(std::string_view name, std::string_view value) {
    const Iterator::Sizes sizes{static_cast<std::uint32_t>(name.size()),
                                static_cast<std::uint32_t>(value.size())};
    append(records_, std::string_view(reinterpret_cast<const char*>(&sizes), sizeof(sizes)), name, value);
    shapes_ |= shape_of(name);
  }

  bool operator==(const Headers& other) const { return view(records_) == view(other.records_); }

  /// Keeps a buffer of the usual size for the next message.
  void clear();

  [[nodiscard]] Iterator begin() const { return Iterator(records_.begin()); }
  [[nodiscard]] Iterator end() const { return Iterator(records_.end()); }

  [[nodiscard, gnu::always_inline]] std::optional<std::string_view> find(std::string_view name) const {
    return (shapes_ & shape_of(name)) != 0 ? search(name) : std::nullopt;
  }

 private:
  /// A bit for its length and first letter. Most names that are asked for are absent, and this shows it at
  /// once.
  static constexpr std::uint64_t shape_of(std::string_view name) {
    return std::uint64_t{1} << (name.empty() ? 0
                                             : (name.size() +
                                                (5UL * (static_cast<unsigned char>(name.front()) | 0x20U))) %
                                                   64);
  }
  [[nodiscard]] std::optional<std::string_view> search(std::string_view name) const;

  Buffer records_;
  std::uint64_t shapes_ = 0;
};

/// Appends one header line to an HTTP head.
void append_field(Buffer& head, std::string_view name, std::string_view value);

/// How many of its first bytes may stand in a token.
std::size_t token_prefix(std::string_view text);

/// A token, in the sense of RFC 9110.
bool is_header_name(std::string_view name);
/// Free of control characters other than tab.
bool is_header_value(std::string_view value);

struct MediaType {
  std::string_view name;  ///< as written, so compare it with iequals
  bool utf8;              ///< no charset is named, or only UTF-8
};
MediaType parse_media_type(std::string_view content_type);

/// The value of each cookie of that name. Pages on other ports of the host can add some.
std::vector<std::string_view> cookies_named(const Headers& headers, std::string_view name);

}  // namespace callgate
