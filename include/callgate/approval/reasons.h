#pragma once

#include <string>
#include <vector>

#include "callgate/json/tree.h"
#include "callgate/provenance/memory.h"
#include "callgate/store/operations.h"

/// Why a call needs approval: which of its values are suspect, and where they came from.
///
/// A request keeps only where each value stands in its arguments, so that the values are erased with those.
namespace callgate::approval {

/// Further reasons are not named, and so are not remembered either.
inline constexpr std::size_t kMostReasons = 20;

/// What a request keeps under `why`. The suspects point into `arguments`.
std::string stored_reasons(const std::vector<provenance::Suspect>& suspects, json::Value arguments);

struct Reason {
  /// Empty once the arguments are erased.
  std::string value;
  std::string why;
  std::string server;
  std::string tool;
  std::string time;
  /// What a standing approval for it is kept under.
  std::string standing;

  static std::vector<Reason> of(const store::Approval& request);
  static std::vector<Reason> of(const std::vector<provenance::Suspect>& suspects, json::Value arguments);
  [[nodiscard]] std::string sentence() const;
};

}  // namespace callgate::approval
