#include "pages.h"

#include <fmt/format.h>

#include "callgate/admin/routes.h"
#include "callgate/approval/request.h"
#include "callgate/base/crypto.h"

namespace callgate::admin {
namespace {

std::string_view media_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".json")) return "application/json";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/plain; charset=utf-8";
}

}  // namespace

bool serve_asset(const net::HttpHead& head, net::HttpResponder& responder) {
  const auto path = head.path();
  const bool is_index = path.size() <= 1;
  if (!head.only_reads()) return false;
  const Asset* asset = find_asset(is_index ? "index.html" : path.substr(1));
  if (asset == nullptr) {
    if (is_index)
      responder.respond(404, net::kTextFields,
                        "this binary was built without the console; build it with scripts/run\n");
    return is_index;
  }
  const std::string tag = fmt::format(R"("{}")", crypto::to_hex(crypto::sha256(asset->bytes).substr(0, 8)));
  const bool is_known = head.headers.find("If-None-Match") == tag;
  responder.respond(is_known ? 304 : 200,
                    fmt::format("Content-Type: {}\r\nCache-Control: no-cache\r\nETag: {}\r\n{}",
                                media_type_of(asset->name), tag, kSecurityFields),
                    asset->bytes);
  return true;
}

void serve_metrics(const Site& site, const store::Outcome& poll, net::HttpResponder& responder) {
  metrics::Exposition out;
  site.expose(out);
  const bool store_is_up = poll.status == store::Outcome::Status::done;
  out.add({"store_up", "gauge", "Whether the store answers."}, {}, store_is_up ? 1 : 0);
  out.add({"audit_up", "gauge", "Whether the audit log can be written."}, {},
          site.loop_context.process.audit.trouble().empty() ? 1 : 0);
  out.add({"auth_failures_total", "counter", "Requests refused for who sent them."}, {},
          static_cast<double>(site.traffic.auth_failures));
  out.add({"build_info", "gauge", "The running version."}, {{"version", CALLGATE_VERSION}}, 1);
  if (store_is_up) {
    out.add({"approvals_pending", "gauge", "Requests that wait for a person, on all nodes of the store."}, {},
            static_cast<double>(approval::pending_among(poll.approvals).size()));
    out.add({"pauses", "gauge", "Emergency stops in force."}, {}, static_cast<double>(poll.pauses.size()));
  }
  responder.respond(
      200, fmt::format("Content-Type: {}\r\nCache-Control: no-store\r\n", metrics::Exposition::kMediaType),
      out.text());
}

}  // namespace callgate::admin
