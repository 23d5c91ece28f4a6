#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/identity/caller.h"
#include "callgate/json/tree.h"
#include "callgate/json/writer.h"
#include "callgate/policy/load.h"
#include "callgate/store/store.h"

namespace callgate::identity {

/// A bearer token's standing, as the store keeps it.
struct Grant {
  /// Grants are kept by slot. A copy of each one's policy files, and its last use, are kept by its id.
  static constexpr const char* kCollection = "grants";
  static constexpr const char* kPolicyCollection = "grant-policies";
  static constexpr const char* kUseCollection = "grant-uses";
  /// By a token's hash, the name of its grant, until a while after the token has ended.
  static constexpr const char* kHolderCollection = "token-holders v1";
  static constexpr std::chrono::days kHolderKeptFor{30};
  static constexpr std::size_t kLargestPolicy = 256 * kKiB;

  std::string id;
  std::string name;
  /// The token's hash, in hex.
  std::string hash;
  std::vector<std::string> servers;
  std::vector<std::string> roles;
  /// The file that its policy was copied from, or empty.
  std::string policy;
  std::string by;
  Time created;
  std::optional<Time> expires;
  /// The token before the latest rotation, which works until then.
  std::string old_hash;
  Time overlap_ends;

  /// Where a grant of this name is kept, which makes names unique. Its token has that too.
  static std::string slot_for(std::string_view name);
  /// Empty unless `token` has a grant's form.
  static std::string_view slot_in(std::string_view token);
  static std::string new_token(std::string_view name);
  static std::string hash_of(std::string_view token);
  /// Nothing, if it is damaged.
  static std::optional<Grant> parse(std::string_view stored);

  [[nodiscard]] std::string stored() const;
  [[nodiscard]] std::string caller_id() const { return "grant:" + id; }
  [[nodiscard]] Caller caller() const { return {caller_id(), name, roles, Caller::Kind::grant, servers}; }
  [[nodiscard]] bool has_overlap() const { return !old_hash.empty() && wall_clock() < overlap_ends; }
  [[nodiscard]] bool accepts(std::string_view token) const;
  /// `action` is `grant`, `edit_grant`, `rotate` or `revoke`.
  [[nodiscard]] json::Members audit_record(std::string_view action, std::string_view actor) const;
};

/// Whether a grant may have a role or a server of this name.
bool is_plain_term(std::string_view name);

/// Bytes by path.
using PolicyFiles = std::map<std::string, std::string>;

/// `stored` is what kPolicyCollection holds. Returns null if this version cannot enforce it.
std::shared_ptr<const policy::Policy> load_grant_policy(const Grant& grant, std::string_view stored);

struct NoSuchGrant : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Makes, changes, lists and revokes grants. It blocks, and throws std::runtime_error.
class Registry {
 public:
  struct Entry {
    Grant grant;
    std::optional<Time> last_used;

    [[nodiscard]] json::Tree to_json() const;
  };

  /// What is absent stays as it is.
  struct Edit {
    std::optional<std::vector<std::string>> servers;
    std::optional<std::vector<std::string>> roles;
    /// It counts from now. Put::kForEver ends an expiry.
    std::optional<Duration> life;
  };
  static constexpr std::chrono::hours kUsualOverlap{24};

  explicit Registry(store::Store& store) : store_(store) {}

  /// Fills in the id and the hash, and returns the token.
  std::string create(Grant& grant, const PolicyFiles& files);
  /// They are sorted by name.
  std::vector<Entry> list();
  Grant find(const std::string& name);
  Grant edit(const std::string& name, const Edit& edit);
  /// Gives it a new token, which is returned beside it. The old one works for `overlap` more.
  std::pair<Grant, std::string> rotate(const std::string& name, Duration overlap);
  Grant revoke(const std::string& name);
  /// The caller has the grant's own policy, if there is one.
  Caller caller_of(const Grant& grant);
  /// The policy of each grant that has one, by its caller's id.
  std::map<std::string, std::shared_ptr<const policy::Policy>> policies();

 private:
  std::string stored_for(const std::string& name);
  /// Fails if the grant has changed since it was `stored`, so that a revocation in between stands.
  void replace(const Grant& grant, const std::string& stored);
  void note_holder(const std::string& hash, const std::string& name, Time token_ends);
  std::shared_ptr<const policy::Policy> policy_of(const Grant& grant);

  store::Store& store_;
};

}  // namespace callgate::identity
