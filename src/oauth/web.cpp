#include "callgate/oauth/web.h"

#include <fmt/format.h>

#include <stdexcept>

#include "callgate/net/http_client.h"

namespace callgate::oauth {
namespace {

struct Collector final : net::HttpClient::Receiver {
  void on_response(net::HttpHead& head) override {
    answer.status = head.status;
    answer.headers = head.headers;
    // A stream may never end.
    ended = text::iequals(parse_media_type(head.headers.find("Content-Type").value_or("")).name,
                          "text/event-stream");
  }

  void on_body(std::string_view piece, bool last) override {
    if (body.size() + piece.size() > Web::kLargestAnswer)
      on_error("its answer is over " + format_size(Web::kLargestAnswer), true);
    if (!ended) body += piece;
    ended = ended || last;
  }

  void on_error(std::string_view cause, bool /*sent*/) override {
    if (!std::exchange(ended, true)) error = cause;
  }

  Answer answer;
  std::string body;
  std::string error;
  bool ended = false;
};

}  // namespace

Answer Web::send(std::string_view method, const Url& url, const Headers& headers, std::string_view body) {
  if (!destinations_.contains(url.origin())) destinations_[url.origin()] = egress_.destination_of(url);
  Buffer head;
  append(head, method, " ", url.target, " HTTP/1.1\r\nHost: ", url.authority(),
         "\r\nUser-Agent: callgate\r\nAccept-Encoding: identity\r\n");
  for (const auto [name, value] : headers) append_field(head, name, value);
  if (method == "POST") append_field(head, "Content-Length", std::to_string(body.size()));
  append(head, "\r\n");

  Collector collector;
  net::HttpClient client(loop_, destinations_[url.origin()]);
  const net::FlowPtr flow = client.send(view(head), body, collector);
  const auto deadline = net::Clock::now() + timeout_;
  loop_.run_until([&] { return collector.ended || stop_.stop_requested() || net::Clock::now() >= deadline; });
  collector.on_error("no answer within " + format_duration(timeout_), true);
  if (!collector.error.empty())
    throw std::runtime_error(fmt::format("cannot reach {}: {}", url.origin(), collector.error));
  collector.answer.body = json::parse(collector.body);
  return std::move(collector.answer);
}

}  // namespace callgate::oauth
