#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "argument_usage.h"
#include "callgate/insight/history.h"
#include "callgate/policy/amend.h"

namespace callgate::insight {

/// What the past calls to one tool have in common.
class ToolUsage {
 public:
  void add(const PastCall& call);

  /// Its entry in a new policy, as YAML with the evidence in comments.
  [[nodiscard]] std::string entry(std::string_view name) const;
  /// Rules to add to those that it has, each as JSON text.
  [[nodiscard]] std::vector<std::string> rules() const;
  [[nodiscard]] bool is_real() const { return turned_away < calls; }

  std::uint64_t calls = 0;
  /// The server knew no such tool or no such arguments, or the call never reached it.
  std::uint64_t turned_away = 0;

 private:
  struct Peaks {
    Peak minute{std::chrono::minutes(1)};
    Peak day{std::chrono::days(1)};
  };
  struct Rate {
    std::string limit;
    std::size_t peak;
  };

  /// Each condition comes with its argument's path.
  [[nodiscard]] std::vector<std::pair<std::string, ArgumentUsage::Draft>> conditions() const;
  [[nodiscard]] std::vector<Rate> rates() const;

  std::uint64_t approved_ = 0;
  std::map<std::string, Peaks, std::less<>> callers_;
  std::map<std::string, ArgumentUsage, std::less<>> arguments_;
  /// Those that some call had, whose value there is not known whole.
  std::set<std::string, std::less<>> unrecorded_;
};

/// All that was used.
struct Usage {
  using Counts = std::map<std::string, std::uint64_t>;

  std::map<std::string, ToolUsage> tools;
  Counts resources;
  Counts prompts;
  Counts methods;
};

/// The policy's text, with what was not used taken away and limits added to the rest. Throws
/// std::runtime_error.
std::string tighten(const policy::Revision& revision, const policy::Loading& loading, const Usage& usage);

}  // namespace callgate::insight
