#include "callgate/policy/unknowns.h"

namespace callgate::policy {

Unknowns::Facts Unknowns::read_by(const Counter& counter) const {
  if (counter.scope == Scope::global) return {};
  return unknown & just(counter.scope == Scope::session ? Fact::session : Fact::caller);
}

Unknowns::Facts Unknowns::read_by(const Condition& condition) const {
  if (condition.counter != nullptr) return read_by(*condition.counter);
  Facts read;
  for (const Path& path : condition.paths) {
    if (path.root == Path::Root::args) read |= just(Fact::arguments);
    if (path.root == Path::Root::tool_name) read |= just(Fact::name);
    if (path.root >= Path::Root::caller_name && path.root <= Path::Root::caller_marks)
      read |= just(Fact::caller);
  }
  return unknown & read;
}

std::vector<std::string_view> Unknowns::decisive_names() const {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kFacts.size(); ++i) {
    if (decisive[i]) names.push_back(kFacts.at(i));
  }
  return names;
}

}  // namespace callgate::policy
