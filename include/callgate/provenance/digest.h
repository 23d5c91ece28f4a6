#pragma once

#include <set>
#include <string>
#include <string_view>

#include "callgate/base/calendar.h"
#include "callgate/json/value.h"
#include "callgate/provenance/codes.h"

namespace callgate::provenance {

/// How far a tool's results are trusted. Each is trusted less than the one before it.
enum class Trust : std::uint8_t {
  /// They are not followed.
  trusted,
  /// They are the server's own records, whose texts may be a stranger's.
  records,
  untrusted
};

struct Source {
  std::string server;
  std::string tool;
  Time time;
};

/// The links in a call's own arguments.
struct CallLinks {
  /// The links that a rule has let the call open.
  std::set<std::string> opened;
  /// Every link in the arguments. A result that repeats one has not brought it in.
  std::set<std::string> written;
};

/// What is kept of one result: a line of JSON, and then its codes in order.
class Digest {
 public:
  static constexpr int kFormat = 1;
  /// These limit the codes of addresses and links, and the codes of words.
  static constexpr std::size_t kMostPlaces = 8000;
  static constexpr std::size_t kMostWords = 12'000;

  /// A digest that stands for a result that has not been read, and so could have had anything in it.
  static std::string unread(const Source& source);
  /// `response` is the server's whole message.
  static std::string of(std::string_view response, Trust trust, const CallLinks& links, const Source& source,
                        Coder& coder);

  /// What cannot be read counts as unread.
  Digest(std::string stored, std::string_view key_id);

  [[nodiscard]] bool has(Code code) const;

  Source source;
  /// It had text in which a stranger could have given instructions.
  bool exposes = true;
  /// All its values have their codes.
  bool is_whole = false;

 private:
  std::string stored_;
  std::size_t codes_start_;
};

}  // namespace callgate::provenance
