#include "message_info.h"

#include "callgate/approval/question.h"
#include "callgate/base/unicode.h"
#include "callgate/mcp/mirror.h"

namespace callgate::gate {

MessageInfo::MessageInfo(const Request& request, const mcp::Message& message)
    : verb(request.verb), kind(message.kind), wants_list_changes(verb == Verb::listen) {
  if (message.error || is_request()) id = message.id;
  if (message.error || verb != Verb::post) return;
  stateless = mcp::is_stateless_revision(message.version) ||
              (!is_request() && request.headers.find(mcp::kVersionHeader) == mcp::kFirstStateless);
  if (kind == mcp::Kind::response) return;

  const json::Value params = message.params;
  method = message.info->method;
  if (is_call()) {
    tool = text::excerpt(params["name"].string(), 256);
    starts_task = params["task"].given();
    // The question needs these two fields for itself.
    offers_forms = stateless && !params["requestState"].given() && !params["inputResponses"].given() &&
                   approval::can_be_asked(params["_meta"][mcp::kCapabilitiesKey]);
  } else if (method == mcp::Method::initialize) {
    offers_forms = approval::can_be_asked(params["capabilities"]);
  } else if (method == mcp::Method::subscriptions_listen) {
    wants_list_changes = params["notifications"]["toolsListChanged"].is_true();
  } else if (is_request()) {
    asked_list = mcp::list_asked_by(message.method);
  }
}

}  // namespace callgate::gate
