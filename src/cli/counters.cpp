#include "counters.h"

#include "state.h"

namespace callgate::cli {

std::vector<FlagGroup> stored_state_flags(std::vector<Flag> own) {
  own.push_back({"server", "NAME", "Only this server's"});
  own.push_back({"caller", "NAME", "Only this caller's"});
  return {{"Options", std::move(own)}, borrowed_state_flags()};
}

std::vector<gate::StoredMark> list_marks(store::Store* store, const Arguments& arguments) {
  auto marks = store != nullptr ? gate::StoredMark::list(*store) : std::vector<gate::StoredMark>();
  std::erase_if(marks, [&arguments](const gate::StoredMark& mark) {
    return mark.caller != arguments.text("caller", mark.caller) ||
           mark.server != arguments.text("server", mark.server);
  });
  return marks;
}

std::vector<LiveCounter> list_counters(store::Store* store, const Arguments& arguments) {
  auto counters = store != nullptr ? LiveCounter::list(*store) : std::vector<LiveCounter>();
  std::erase_if(counters, [&arguments](const LiveCounter& counter) {
    return counter.key.server != arguments.text("server", counter.key.server) ||
           counter.record.caller != arguments.text("caller", counter.record.caller);
  });
  return counters;
}

}  // namespace callgate::cli
