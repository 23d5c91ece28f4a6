#pragma once

#include <map>
#include <string>
#include <string_view>

#include "callgate/policy/load.h"

namespace callgate::admin {

/// A policy file as it lay on the disk a moment ago. Its functions throw a Problem.
class PolicyFile {
 public:
  /// The first file of the policy in force.
  explicit PolicyFile(const policy::Policy& in_force);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// UTF-8 with LF line ends, however it was saved.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string revision() const;

  /// Reads only what the file on the disk, or the policy in force, includes or pins. Diagnostics quote what
  /// they read, so a draft that could name any file could be used to read any.
  [[nodiscard]] policy::Loading for_drafts() const;
  [[nodiscard]] policy::Loaded load(std::string_view draft) const;
  /// Of the file as it is, with all that it includes. Empty if it has mistakes.
  [[nodiscard]] const std::string& policy_hash() const { return policy_hash_; }

  /// Keeps the file's CRLF line ends and byte order mark, if it has them. False if it has changed meanwhile.
  [[nodiscard]] bool replace_with(std::string_view draft) const;

 private:
  std::string path_;
  std::string bytes_;
  std::map<std::string, std::string> included_;
  std::string policy_hash_;
};

}  // namespace callgate::admin
