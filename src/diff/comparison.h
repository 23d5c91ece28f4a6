#pragma once

#include <functional>
#include <map>
#include <set>

#include "callgate/diff/diff.h"
#include "calls.h"
#include "demands.h"

namespace callgate::diff {

/// What is done to the answers of some calls, and to their callers.
struct SideEffects {
  policy::Redaction redaction;
  std::vector<policy::Mark> marks;
  provenance::Trust trust = provenance::Trust::trusted;

  /// `part` is an entry or a section of the file. Files in shadow mode mark, but do not redact.
  template <typename Part>
  void add(const policy::File& file, const Part& part) {
    if (!file.shadow) redaction.add(part.redact);
    add_marks(file, part.marks, marks);
    trust = std::max(trust, part.results);
  }
};

/// Finds what one policy demands that another may not.
class Comparison {
 public:
  /// Makes an example of a call if it shows what is sought.
  using Confirm = std::function<std::optional<Example>(const Call&)>;

  /// Some tools, resources or prompts, and what the looser policy is known to demand of them all.
  struct Subject {
    /// A name or a pattern.
    std::string label;
    /// Calls with a name and roles, to which the rest is added.
    std::vector<Call> starts;
    /// What holds for every call that the looser policy admits.
    std::vector<const Formula*> admitted;
  };

  Comparison(Side& its_strict, Side& its_loose) : strict(its_strict), loose(its_loose) {}

  /// Records `change` and returns true, unless no admitted call can satisfy `claims`. Without `confirm`, the
  /// stricter policy must refuse the example.
  bool seek(Change change, const Subject& subject, std::vector<const Formula*> claims,
            const Confirm& confirm = {});
  void record(Change change, const std::string& label);
  /// `find` gives the looser policy's side effects, all together, for an example.
  void compare(const SideEffects& kept, const SideEffects& given, const Change& origin,
               const Subject& subject, const std::function<SideEffects(const Call&)>& find);

  static Change change_at(const policy::File& file, document::Place place, std::string rule,
                          std::string demand);

  Side& strict;
  Side& loose;
  std::vector<Change> changes;

 private:
  std::map<std::string, std::size_t> known_;
};

void compare_tools(Comparison& comparison);
void compare_sections(Comparison& comparison);

}  // namespace callgate::diff
