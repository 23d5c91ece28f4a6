#pragma once

#include <boost/intrusive/list.hpp>

namespace callgate {

/// The base of a `T` that can be in one List<T> at a time. It leaves the list when it is destroyed.
template <typename T>
using Linked = boost::intrusive::list_base_hook<boost::intrusive::tag<T>,
                                                boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// A list of live objects that it does not own, for one thread.
template <typename T>
using List = boost::intrusive::list<T, boost::intrusive::base_hook<Linked<T>>,
                                    boost::intrusive::constant_time_size<false>>;

/// Removes and returns the first member, or null.
template <typename T>
T* pop(List<T>& list) {
  if (list.empty()) return nullptr;
  T* first = &list.front();
  list.pop_front();
  return first;
}

/// Visits the present members. `visit` may add, remove or destroy any of them.
template <typename T, typename Visit>
void for_each(List<T>& list, const Visit& visit) {
  List<T> waiting;
  waiting.swap(list);
  while (T* member = pop<T>(waiting)) {
    list.push_back(*member);
    visit(*member);
  }
}

}  // namespace callgate
