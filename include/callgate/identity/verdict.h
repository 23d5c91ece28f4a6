#pragma once

#include <functional>
#include <string>
#include <utility>

#include "callgate/identity/caller.h"

namespace callgate::identity {

/// Who has presented a credential, or why that is not known.
struct Verdict {
  CallerPtr caller;
  /// 401; 403 for a lack of scope; 503 if it cannot be checked just now.
  int status = 200;
  /// For the client and the audit log, so it has nothing of the credential.
  std::string reason;
  /// Whose credential was turned away, if it is or was a real one.
  std::string holder;

  static Verdict invalid(std::string why) { return {nullptr, 401, std::move(why)}; }
};

/// Is called later, on the asker's loop.
using OnVerdict = std::function<void(const Verdict& verdict)>;

}  // namespace callgate::identity
