#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "callgate/mcp/message.h"
#include "callgate/policy/sections.h"

namespace callgate::gate {

/// What a policy can judge in a client's message. Its views last as long as the message's.
struct Subject {
  enum class Kind : std::uint8_t {
    none,     ///< a response, or a request to open a stream or end a session
    unknown,  ///< a method that no revision defines
    other,
    fetch,  ///< the reading of a resource or a prompt
    call,
  };

  static Subject of(const mcp::Message& message, std::string_view text, bool stateless);
  static Kind kind_of(std::string_view method);

  /// Whether a pause stops it. Lists go on, so that clients stay connected.
  [[nodiscard]] bool reaches_data() const { return kind >= Kind::fetch; }
  /// Judges what is not a tool call by these files.
  [[nodiscard]] std::optional<policy::Refusal> refusal_by(policy::Files files,
                                                          const policy::ResourceFacts& facts) const;
  /// For a fetch, the part of a policy that is about it.
  [[nodiscard]] policy::Section policy::File::* section() const {
    return uris.empty() ? &policy::File::prompts : &policy::File::resources;
  }
  /// What these files mask in its answer.
  [[nodiscard]] policy::Redaction redaction_by(policy::Files files) const;

  Kind kind = Kind::none;
  std::string_view method;
  std::vector<std::string_view> uris;
  std::vector<std::string_view> prompts;

  /// The `params` of a request for completions.
  json::Value completion;

  std::string_view tool;
  /// These are a call's or a prompt's arguments. A resource's `uri` is its one argument.
  json::Value args;
  /// It is of a revision in which a server can ask for the same call again.
  bool has_rounds = false;
  json::Value request_state;
  json::Value input_responses;
  /// The whole message, for an approver.
  std::string_view text;
};

}  // namespace callgate::gate
