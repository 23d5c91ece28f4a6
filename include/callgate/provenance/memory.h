#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "callgate/provenance/digest.h"
#include "callgate/provenance/mentions.h"

namespace callgate::provenance {

/// What a condition can ask of an argument.
enum class Question : std::uint8_t {
  /// An address or link in it, or all its words, stood in untrusted text.
  from_untrusted,
  /// It names a destination that is not familiar.
  unfamiliar,
  /// It is or has an address or link that is not familiar. Names pass.
  unfamiliar_address,
  /// It is a link that no result had, and so may have been made up to carry data.
  unseen_link
};

/// A value for which the answer is yes.
struct Suspect {
  enum class Why : std::uint8_t { copied, maybe_copied, unfamiliar, made_up };
  static constexpr std::array<std::string_view, 4> kWhys{"copied", "maybe_copied", "unfamiliar", "made_up"};

  /// The string or number that it is in, and where in its text.
  const json::Node* node;
  std::size_t start;
  std::size_t size;
  Why why;
  /// The result that it was copied from, or else the latest that was untrusted.
  Source source;
  /// What a standing approval for it would be kept under.
  std::string standing;
};

/// What one caller has read and used, as it bears on a call to one tool.
class Memory {
 public:
  /// Only the latest results are kept. With this many, some may have been dropped.
  static constexpr std::size_t kMostResults = 200;
  /// Beyond this many in one call, the other values count as suspect without a test.
  static constexpr std::size_t kMostTested = 1000;

  /// `use` tells this server's tool from all others, for standing approvals.
  Memory(Coder coder, std::string use) : coder_(std::move(coder)), use_(std::move(use)) {}

  void add_result(std::string stored);
  /// `code` is that of a familiar destination or a standing approval.
  void add_code(std::string code) { codes_.insert(std::move(code)); }

  /// Whether the caller has read anything that could have instructed it.
  [[nodiscard]] bool is_exposed() const { return latest_ != kNone; }
  /// Adds to `suspects`, and returns whether it found any. A text of fewer than `fewest_words` is not taken
  /// for a copy.
  bool ask(Question question, json::Value value, std::size_t fewest_words);
  /// Forgets the suspects, for the call to be decided again.
  void restart();

  /// No destination is here twice.
  std::vector<Suspect> suspects;
  /// The codes of the destinations that are familiar from now on, if the call goes out.
  std::set<std::string> used;
  /// The links that it then opens.
  std::set<std::string> opened;

 private:
  static constexpr std::size_t kNone = SIZE_MAX;
  struct Finding {
    Suspect::Why why;
    const Digest* result;
  };

  std::optional<Finding> test(Question question, const Mention& mention, std::size_t fewest_words);
  std::optional<Finding> test_copy(const Mention& mention, std::size_t fewest_words);
  bool is_familiar(const Mention& mention);
  /// The latest result that has all these codes, or null.
  [[nodiscard]] const Digest* find(const std::vector<Code>& codes) const;

  Coder coder_;
  std::string use_;
  std::string key_id_ = coder_.key_id();
  std::vector<Digest> results_;
  std::set<std::string> codes_;
  /// The place in `results_` of the latest that exposes.
  std::size_t latest_ = kNone;
  std::size_t tested_ = 0;
};

/// The first 1,000 links in a call's arguments.
std::set<std::string> links_among(json::Value arguments);

}  // namespace callgate::provenance
