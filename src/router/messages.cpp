#include "callgate/router/messages.h"

#include <fmt/format.h>

#include "callgate/gate/error_texts.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"

namespace callgate::router {

std::string Message::text() const {
  Buffer out;
  append(out, R"({"jsonrpc":"2.0",)");
  if (id) append(out, R"("id":)", id.text(), ",");
  append(out, R"("method":)");
  json::append_quoted(out, method);
  if (params.empty()) return std::string(view(out)) + "}";
  append(out, R"(,"params":)");
  std::string all;
  all.reserve(out.size() + params.size() + 1 + kReadAhead);
  return std::move(all.append(view(out)).append(params).append("}"));
}

Response Response::of(const mcp::Error& error) {
  Response response = in(mcp::error_reply({}, error));
  response.status = error.status;
  return response;
}

Response Response::in(std::string_view message) {
  const auto result = json::find_span(message, {"result"});
  return {std::string(result), std::string(result.empty() ? json::find_span(message, {"error"}) : "")};
}

std::string Response::text(const mcp::Id& id) const {
  constexpr std::size_t kEnvelope = 40;
  std::string all;
  all.reserve(kEnvelope + id.text().size() + result.size() + error.size());
  all.append(R"({"jsonrpc":"2.0","id":)").append(id.text());
  return std::move(all.append(result.empty() ? R"(,"error":)" : R"(,"result":)")
                       .append(result.empty() ? error : result)
                       .append("}"));
}

int Response::error_code() const {
  if (error.empty()) return 0;
  return static_cast<int>(json::parse(json::find_span(error, {"code"})).value().whole_number().value_or(0));
}

std::string Response::error_message() const {
  return json::unquote(json::find_span(error, {"message"}));
}

bool Response::is_refusal() const {
  return result.empty() && status < 500 && status != 401 && status != 403 && status != 429 &&
         error_code() != mcp::kNotConnected;
}

Response lost_answer() {
  return Response::of({502, mcp::kInternalError, gate::kAnswerLost});
}

Response tool_result(std::string_view text, bool is_error) {
  return {fmt::format(R"({{"resultType":"complete","isError":{},"content":[{{"type":"text","text":{}}}]}})",
                      is_error, json::quote(text))};
}

}  // namespace callgate::router
