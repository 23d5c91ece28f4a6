#pragma once

#include <string>
#include <vector>

#include "callgate/gate/party.h"
#include "callgate/json/tree.h"
#include "callgate/provenance/memory.h"
#include "callgate/store/store.h"

/// How what a caller has read and used lies in the store: a collection of its results' digests, and one of
/// the codes of its familiar destinations.
namespace callgate::gate {

/// A result that is to be digested. Until it is, the store holds that it could have had anything in it.
class FollowedResult {
 public:
  /// `key` is the secret that codes are made with.
  FollowedResult(provenance::Trust trust, std::string key, const Party& party, std::string_view tool,
                 json::Value arguments, Time now, Duration life);

  void note_opened(std::set<std::string> links) { links_.opened = std::move(links); }
  [[nodiscard]] store::Put as_unread() const;
  [[nodiscard]] store::Put as_read(std::string_view response) const;
  /// The request never reached its server.
  [[nodiscard]] store::Put as_unsent() const { return put(""); }

 private:
  [[nodiscard]] store::Put put(std::string value) const;

  provenance::Trust trust_;
  std::string key_;
  std::string caller_id_;
  provenance::Source source_;
  provenance::CallLinks links_;
  Duration life_;
  std::string id_;
};

struct StoredMemory {
  static constexpr std::chrono::days kFamiliarFor{90};
  static constexpr std::int64_t kMostFamiliar = 2000;
  static constexpr std::size_t kParts = 3;

  /// What fills a provenance::Memory. The last has the results, and the others have codes as their keys.
  static std::vector<store::Get> parts_of(const identity::Caller& caller);
  static std::vector<store::Put> to_keep(const std::set<std::string>& used, const identity::Caller& caller);

  /// It leaves out the callers of whom nothing is remembered. These three block, and throw
  /// std::runtime_error.
  static std::vector<StoredMemory> list(store::Store& store);
  void forget_results(store::Store& store) const;
  void forget_destinations(store::Store& store) const;
  [[nodiscard]] json::Tree to_json() const;

  std::string caller_id;
  std::string caller;
  /// The items' keys.
  std::vector<std::string> results;
  std::vector<std::string> destinations;
};

}  // namespace callgate::gate
