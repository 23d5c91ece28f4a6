#include "compare.h"

#include <algorithm>
#include <bit>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/policy/value_set.h"

namespace callgate::policy {
namespace {

using json::Form;
using json::Type;
using json::Value;

__int128 exact_integer(const json::Node& number) {
  if (number.form == Form::real) return static_cast<__int128>(number.real);
  return number.form == Form::integer ? __int128{number.integer} : __int128{number.large_integer};
}

double nearest_real(const json::Node& number) {
  return number.form == Form::real ? number.real : static_cast<double>(exact_integer(number));
}

Truth are_lists_equal(Value given, Value wanted, bool ignore_case) {
  Truth all = given.size() == wanted.size();
  auto other = wanted.elements().begin();
  for (auto each = given.elements().begin(); each != given.elements().end() && !all.no(); ++each, ++other) {
    all = all & is_equal(*each, *other, ignore_case);
  }
  return all;
}

Truth are_objects_equal(Value given, Value wanted, bool ignore_case) {
  for (const json::Member ours : wanted.members()) {
    for (const json::Member theirs : given.members()) {
      if (!wanted[theirs.key].exists() && text::equal_ignoring_case(theirs.key, ours.key)) {
        return Truth::doubt("has a key in another letter case");
      }
    }
  }
  Truth all = given.size() == wanted.size();
  for (const json::Member ours : wanted.members()) {
    const Value theirs = given[ours.key];
    all = all & (theirs.exists() ? is_equal(theirs, ours.value, ignore_case) : Truth(false));
  }
  return all;
}

/// Equal values have the same key, and few others do.
std::string key_of(Value value, bool ignore_case) {
  if (value.is(Type::string))
    return "s" + (ignore_case ? text::fold_case(value.string()) : std::string(value.string()));
  if (value.is(Type::number))
    return "n" + std::to_string(std::bit_cast<std::uint64_t>(nearest_real(value.node()) + 0.0));
  return {static_cast<char>(value.type()), value.is_true() ? 't' : 'f'};
}

unsigned bit_of(Type type) {
  return 1U << static_cast<unsigned>(type);
}

}  // namespace

Type resembles(std::string_view string) {
  string = text::trim(string);
  if (text::iequals(string, "true") || text::iequals(string, "false")) return Type::boolean;
  const bool is_numeral = string.find_first_not_of("0123456789+-._eE") == std::string_view::npos &&
                          std::ranges::any_of(string, text::is_digit);
  return is_numeral ? Type::number : Type::string;
}

Truth is_less(Value a, Value b) {
  if (!a.is(Type::number) || !b.is(Type::number)) return Truth::doubt(kOtherType);
  const json::Node& x = a.node();
  const json::Node& y = b.node();
  if (x.form == Form::oversized || y.form == Form::oversized) return Truth::doubt("is too large a number");
  if (x.form != Form::real && y.form != Form::real) return exact_integer(x) < exact_integer(y);
  if (x.form == y.form || nearest_real(x) != nearest_real(y)) return nearest_real(x) < nearest_real(y);
  // The fraction or exponent may have spelt the very integer that was rounded away.
  return exact_integer(x) == exact_integer(y)
             ? Truth(false)
             : Truth::doubt("is too large to be exact unless it is an integer");
}

Truth is_equal(Value given, Value wanted, bool ignore_case) {
  if (given.type() != wanted.type()) return Truth::doubt(kOtherType);
  switch (given.type()) {
    case Type::number: return !(is_less(given, wanted) | is_less(wanted, given));
    case Type::string:
      return ignore_case ? text::equal_ignoring_case(given.string(), wanted.string())
                         : given.string() == wanted.string();
    case Type::array: return are_lists_equal(given, wanted, ignore_case);
    case Type::object: return are_objects_equal(given, wanted, ignore_case);
    default: return given.is_true() == wanted.is_true();
  }
}

ValueSet::ValueSet(Value list, bool ignore_case) : ignore_case_(ignore_case) {
  for (const Value each : list.elements()) {
    values_.emplace(key_of(each, ignore_case), each);
    types_ |= bit_of(each.type());
    if (each.is(Type::string)) quoted_types_ |= bit_of(resembles(each.string()));
  }
}

Truth ValueSet::has(Value given) const {
  if (values_.empty()) return false;
  if (given.node().is_oversized()) return Truth::doubt("is too large a number");
  Truth any = false;
  for (auto [each, end] = values_.equal_range(key_of(given, ignore_case_)); each != end && !any.yes();
       ++each) {
    any = any | is_equal(given, each->second, ignore_case_);
  }
  const Type apparent_type = given.is(Type::string) ? resembles(given.string()) : given.type();
  const bool may_be_other = apparent_type != Type::string &&
                            ((given.is(Type::string) ? types_ : quoted_types_) & bit_of(apparent_type)) != 0;
  return (types_ & bit_of(given.type())) == 0 || may_be_other ? any | Truth::doubt(kOtherType) : any;
}

bool ValueSet::has_any_like(Value given) const {
  const Type apparent_type = given.is(Type::string) ? resembles(given.string()) : given.type();
  return (types_ & (bit_of(given.type()) | bit_of(apparent_type))) != 0;
}

Truth contains(Value given, Value part, bool ignore_case) {
  if (given.is(Type::string) && part.is(Type::string)) {
    return ignore_case ? text::contains(text::fold_case(given.string()), text::fold_case(part.string()))
                       : text::contains(given.string(), part.string());
  }
  if (!given.is(Type::array)) return Truth::doubt(kOtherType);
  Truth any = false;
  for (const Value each : given.elements()) {
    any = any | is_equal(each, part, ignore_case);
    if (any.yes()) break;
  }
  return any;
}

}  // namespace callgate::policy
