#pragma once

#include <string_view>

namespace callgate::policy {

/// Yes, no, or undecidable for a stated reason.
class Truth {
 public:
  Truth(bool yes) : yes_(yes) {}
  /// `why` is a constant that completes "it ...".
  static Truth doubt(std::string_view why) {
    Truth truth(false);
    truth.why_ = why;
    return truth;
  }

  [[nodiscard]] bool yes() const { return yes_; }
  [[nodiscard]] bool no() const { return !yes_ && why_.empty(); }
  [[nodiscard]] bool doubtful() const { return !why_.empty(); }
  [[nodiscard]] std::string_view why() const { return why_; }

  Truth operator!() const { return doubtful() ? *this : Truth(!yes_); }
  Truth operator|(Truth other) const { return yes() || other.no() ? *this : other; }
  Truth operator&(Truth other) const { return no() || other.yes() ? *this : other; }

 private:
  bool yes_;
  std::string_view why_;
};

}  // namespace callgate::policy
