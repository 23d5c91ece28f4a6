#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formula.h"

namespace callgate::diff {

/// The atoms that one way of satisfying some formulas rests on, by variable.
using Model = std::map<std::string_view, std::vector<const Atom*>>;

/// Looks for ways in which one call could satisfy all the formulas, and offers a few to `take` until that
/// returns true. False only if there is certainly none. Variables are taken to be independent, so a model may
/// have no real call.
bool may_hold(const std::vector<const Formula*>& formulas,
              const std::function<bool(const Model&)>& take = {});

}  // namespace callgate::diff
