#include "callgate/gate/stored_memory.h"

#include <algorithm>

#include "callgate/approval/standing.h"
#include "callgate/base/unicode.h"
#include "callgate/gate/marks.h"

namespace callgate::gate {
namespace {

std::string results_collection(const std::string& caller_id) {
  return "results v1 " + caller_id;
}

std::string familiar_collection(const std::string& caller_id) {
  return "familiar v1 " + caller_id;
}

}  // namespace

FollowedResult::FollowedResult(provenance::Trust trust, std::string key, const Party& party,
                               std::string_view tool, json::Value arguments, Time now, Duration life)
    : trust_(trust),
      key_(std::move(key)),
      caller_id_(party.caller->id),
      source_{std::string(party.server), text::excerpt(tool, 256), now},
      links_{.written = provenance::links_among(arguments)},
      life_(life),
      id_(crypto::to_hex(crypto::random_bytes(8))) {}

store::Put FollowedResult::put(std::string value) const {
  return {results_collection(caller_id_),  id_, std::move(value), life_, true,
          provenance::Memory::kMostResults};
}

store::Put FollowedResult::as_unread() const {
  return put(provenance::Digest::unread(source_));
}

store::Put FollowedResult::as_read(std::string_view response) const {
  provenance::Coder coder(key_, caller_id_);
  return put(provenance::Digest::of(response, trust_, links_, source_, coder));
}

std::vector<store::Get> StoredMemory::parts_of(const identity::Caller& caller) {
  return {approval::Standing::all(), {familiar_collection(caller.id)}, {results_collection(caller.id)}};
}

std::vector<store::Put> StoredMemory::to_keep(const std::set<std::string>& used,
                                              const identity::Caller& caller) {
  constexpr std::size_t kMostOfACall = 50;
  std::vector<store::Put> puts;
  if (!used.empty()) puts.push_back(StoredMark::to_enlist(caller));
  for (const std::string& code : used) {
    if (puts.size() <= kMostOfACall)
      puts.push_back({familiar_collection(caller.id), code, "1", kFamiliarFor, true, kMostFamiliar});
  }
  return puts;
}

std::vector<StoredMemory> StoredMemory::list(store::Store& store) {
  const auto keys_of = [&store](std::string collection) {
    return json::array_of(store.run_or_throw(store::Get{std::move(collection)}).items, &store::Item::key);
  };
  std::vector<StoredMemory> all;
  for (const store::Item& caller : store.run_or_throw(StoredMark::callers()).items) {
    StoredMemory memory{caller.key, caller.value, keys_of(results_collection(caller.key)),
                        keys_of(familiar_collection(caller.key))};
    if (!memory.results.empty() || !memory.destinations.empty()) all.push_back(std::move(memory));
  }
  std::ranges::sort(all, {}, &StoredMemory::caller);
  return all;
}

void StoredMemory::forget_results(store::Store& store) const {
  for (const std::string& key : results) store.run_or_throw(store::Put{results_collection(caller_id), key});
}

void StoredMemory::forget_destinations(store::Store& store) const {
  for (const std::string& key : destinations)
    store.run_or_throw(store::Put{familiar_collection(caller_id), key});
}

json::Tree StoredMemory::to_json() const {
  return {{"caller", caller}, {"results", results.size()}, {"familiar_destinations", destinations.size()}};
}

}  // namespace callgate::gate
