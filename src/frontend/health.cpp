#include <string>

#include "callgate/frontend/http.h"

namespace callgate::frontend {

bool answer_health_check(const net::HttpHead& head, const audit::Log& audit, net::HttpResponder& responder) {
  const auto path = head.path();
  if ((path != "/healthz" && path != "/readyz") || !head.only_reads()) return false;
  const std::string trouble = path == "/readyz" ? audit.trouble() : "";
  responder.respond(trouble.empty() ? 200 : 503, net::kTextFields,
                    trouble.empty() ? "ok\n" : "the audit log cannot be written: " + trouble + "\n");
  return true;
}

}  // namespace callgate::frontend
