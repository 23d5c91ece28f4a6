#pragma once

#include <string>

#include "callgate/json/tree.h"
#include "callgate/json/writer.h"
#include "callgate/store/operations.h"

/// The emergency stop.
namespace callgate::approval {

/// A pause's key in the store is `all`, `server NAME` or `caller NAME`.
struct Pause {
  std::string key;
  std::string by;
  std::string since;
  std::string note;

  explicit Pause(const store::Pause& stored);
  Pause(std::string what, std::string who, Time now, std::string why);
  [[nodiscard]] store::Pause stored() const;
  [[nodiscard]] json::Tree to_json() const;
  /// The audit record of its being made, or else lifted.
  [[nodiscard]] json::Members audit_record(bool is_made) const;

  [[nodiscard]] bool covers(std::string_view server, std::string_view caller) const;
};

}  // namespace callgate::approval
