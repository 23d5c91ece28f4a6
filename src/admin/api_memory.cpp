/// What is remembered of callers: standing approvals, marks, what they have read, and where they have sent.
#include "api.h"
#include "callgate/approval/standing.h"
#include "callgate/gate/marks.h"
#include "callgate/gate/stored_memory.h"

namespace callgate::admin {
namespace {

/// One request may have left several, so its own id will not do.
std::string handle_of(const approval::Standing& standing) {
  return id_of_key(standing.key);
}

std::optional<gate::StoredMemory> find_memory(const Request& request) {
  auto memories = gate::StoredMemory::list(request.context.store);
  const auto found =
      std::ranges::find(memories, request.required("caller_id"), &gate::StoredMemory::caller_id);
  return found != memories.end() ? std::optional(std::move(*found)) : std::nullopt;
}

json::Members reset_record(const Request& request, std::string_view target, std::string_view caller) {
  return audit::record("admin")
      .text("action", "reset")
      .text("target", target)
      .text("by", request.user.name)
      .text("caller", caller);
}

}  // namespace

json::Tree list_standing(Request& request) {
  return json::array_of(approval::Standing::list(request.context.store),
                        [](const approval::Standing& standing) {
                          json::Tree shown = standing.to_json();
                          shown.update({{"id", handle_of(standing)}, {"approval_id", standing.id}});
                          return shown;
                        });
}

json::Tree withdraw_standing(Request& request) {
  const auto all = approval::Standing::list(request.context.store);
  const auto found = std::ranges::find(all, request.parameters.front(), handle_of);
  if (found == all.end()) throw Problem(404, "there is no such standing approval; it may have ended already");
  found->withdraw(request.context.store);
  request.record(found->audit_record("forget", request.user.name));
  return json::Tree::object();
}

json::Tree clear_mark(Request& request) {
  store::Store& store = request.context.store;
  for (const gate::StoredMark& mark : gate::StoredMark::list(store)) {
    if (mark.caller_id != request.required("caller_id") || mark.mark != request.required("mark")) continue;
    request.check_recordable();
    store.run_or_throw(mark.to_clear());
    // Rules about provenance go by what was read, and would otherwise go on asking.
    if (const auto memory = mark.mark == policy::kUntrustedMark ? find_memory(request) : std::nullopt)
      memory->forget_results(store);
    request.record(reset_record(request, "marks", mark.caller).text("mark", mark.mark));
    return json::Tree::object();
  }
  throw Problem(404, "there is no such mark; it may have ended already");
}

json::Tree clear_memory(Request& request) {
  constexpr std::array<std::string_view, 2> kParts{"results", "familiar"};
  const auto part = request.choice("part", kParts);
  if (!part) request.refuse("part", text::one_of(kParts));
  const auto memory = find_memory(request);
  if (!memory) throw Problem(404, "nothing is remembered of that caller; it may have ended already");
  if (*part == 0) {
    request.check_recordable();
    memory->forget_results(request.context.store);
  } else {
    memory->forget_destinations(request.context.store);
  }
  request.record(reset_record(request, kParts.at(*part), memory->caller));
  return json::Tree::object();
}

}  // namespace callgate::admin
