#pragma once

#include <span>
#include <string>
#include <vector>

#include "formula.h"

namespace callgate::diff {

/// The atoms of one variable.
using Atoms = std::span<const Atom* const>;

/// Something that a path may lead to.
struct Candidate {
  /// `nothing` is what a path finds in an empty list.
  enum class Kind : std::uint8_t { value, absent, doubtful, nothing };

  Kind kind = Kind::value;
  /// JSON text.
  std::string text;
  /// It stands for itself alone, and not for a class of values.
  bool is_exact = true;
  bool is_key = false;
};

/// A name that a pattern matches, and few others do.
std::string instance_of(std::string_view pattern);
std::string in_capitals(std::string words);

/// Whether the candidates of classes_for() tell apart all the values that this condition does.
bool is_simple(const policy::Condition& condition);
/// One of each class of values that the simple conditions among the atoms treat alike. The likeliest are
/// first.
std::vector<Candidate> classes_for(Atoms atoms);
/// Values that are worth trying on the other conditions. They prove nothing.
std::vector<Candidate> samples_for(Atoms atoms);

/// Tries one candidate on atoms.
class Probe {
 public:
  Probe(const Candidate& candidate, const policy::Path& path);

  /// False if the atom's answer may differ among the values that the candidate stands for.
  [[nodiscard]] bool can_decide(const Atom& atom) const;
  [[nodiscard]] bool meets(const Atom& atom) const;

 private:
  const Candidate& candidate_;
  json::Owned value_;
  policy::Found found_;
};

}  // namespace callgate::diff
