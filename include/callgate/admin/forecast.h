#pragma once

#include <optional>
#include <string>

#include "callgate/config/config.h"
#include "callgate/insight/dry_run.h"

namespace callgate::admin {

/// What one caller's calls to one server would get now, by the proxy's own Admission and the live store.
/// Nothing is charged or stored. It blocks, and throws std::runtime_error.
class Forecast {
 public:
  /// `caller` has only its name, and for a JWT its roles and claims. `store` is null if there is none yet.
  /// Throws std::invalid_argument if the config has no such caller.
  Forecast(const config::Config& config, const config::Server& server, const policy::Policy& policy,
           store::Store* store, identity::Caller caller);
  /// For whoever `name` stands for, which is every caller if it is empty. A JWT may bring any roles.
  static Forecast for_name(const config::Config& config, const config::Server& server, store::Store& store,
                           const std::string& name);

  [[nodiscard]] insight::Verdict of_call(insight::DryCall call) const;
  /// The best that any call of a tool, or of the tools that a pattern stands for, would get.
  [[nodiscard]] insight::Verdict of_tool(const std::string& tool, bool is_pattern = false) const;

  /// Null unless it is one caller, of whom all is known.
  [[nodiscard]] const identity::Caller* known_caller() const { return is_known_ ? &caller_ : nullptr; }
  /// For what only the running service can add.
  [[nodiscard]] insight::Live& live() { return live_; }

 private:
  Forecast(const config::Server& server, const policy::Policy& policy, store::Store* store);

  const config::Server& server_;
  const policy::Policy& policy_;
  insight::Live live_;
  identity::Caller caller_;
  bool is_known_ = true;
  /// Something beyond the policy treats some callers more strictly than others.
  bool tells_callers_apart_ = false;
};

}  // namespace callgate::admin
