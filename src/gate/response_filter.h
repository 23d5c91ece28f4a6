#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/gate/admission_steps.h"
#include "callgate/gate/tool_catalog.h"
#include "message_info.h"

namespace callgate::gate {

/// Something of the server's that a policy keeps from the client.
struct ServerRefusal {
  std::string method;
  /// The resource that a result links to, or empty.
  std::string uri;
  policy::Refusal refusal;
  bool in_shadow;
};

/// Which parts of a reply must be read whole.
struct FilterNeeds {
  mcp::Lists lists;
  /// Messages that are not the answer must be screened, or the answer too.
  bool screens = false;
  bool screens_answer = false;
  /// The answer must be read whole, though it is not changed.
  bool reads_answer = false;
  /// Messages that are buffered anyway are screened, for the files in shadow mode.
  bool observes = false;
};

struct Screened {
  std::optional<std::string> rewritten;
  /// Why it must not be delivered at all.
  std::optional<policy::Refusal> dropped_for;
  /// It had to be read, and is no message.
  bool is_unreadable = false;
  std::vector<ServerRefusal> refusals;
};

/// Applies a policy to what a server sends in reply to one message: lists, redaction and refused methods.
class ResponseFilter {
 public:
  /// `party` and `info` must outlive it.
  ResponseFilter(ReplyRules&& rules, const Party& party, const MessageInfo& info)
      : rules_(std::move(rules)), party_(party), info_(info) {}

  /// A stream that lasts is judged by each new policy.
  void adopt(std::shared_ptr<const policy::Policy> policy) { rules_.policy = std::move(policy); }
  /// A list of tasks keeps only those that were noted.
  void note_own_task(std::string id) { own_tasks_.insert(std::move(id)); }
  [[nodiscard]] const policy::Policy& policy() const { return *rules_.policy; }
  [[nodiscard]] const FollowedResult* followed() const { return rules_.followed.get(); }
  [[nodiscard]] bool redacts() const { return !rules_.redaction.empty(); }

  [[nodiscard]] FilterNeeds needs(bool tells_callers_apart) const;
  /// `is_answer` says that it is the reply to the exchange's own request.
  [[nodiscard]] Screened screen(std::string_view message, const mcp::Outline& outline, bool is_answer) const;
  /// Nothing, if the list is malformed. Tools' definitions are noted in the catalog.
  [[nodiscard]] std::optional<std::string> filter_list(std::string_view response, const mcp::ListKind& kind,
                                                       ToolCatalog& catalog, ToolCatalog::Time now) const;

 private:
  [[nodiscard]] std::vector<const policy::File*> files(policy::Mode mode) const {
    return party_.files(policy(), mode);
  }

  [[nodiscard]] std::string filter_tools(const mcp::ListPage& page, ToolCatalog& catalog,
                                         ToolCatalog::Time now) const;

  ReplyRules rules_;
  std::set<std::string> own_tasks_;
  const Party& party_;
  const MessageInfo& info_;
};

}  // namespace callgate::gate
