#include "handler.h"

#include <fmt/format.h>

#include "api.h"
#include "callgate/admin/unconfirmed.h"
#include "callgate/frontend/http.h"
#include "callgate/frontend/request_policy.h"
#include "pages.h"

namespace callgate::admin {
namespace {

constexpr std::string_view kApi = "/api/";

void refuse_if(const std::optional<mcp::Error>& error) {
  if (error) throw Problem(error->status, error->message);
}

std::string carry_out(Request& request) {
  if (request.route.method != "GET" && request.route.needs != Level::nobody)
    audit::Reserve(request.context.audit.settings().folder).release_if_needed();
  try {
    return json::dump(request.route.answer(request));
  } catch (const store::Unavailable& failure) {
    if (request.route.method == "GET")
      throw Problem(503,
                    fmt::format("the store cannot be reached; check that it is running: {}", failure.what()));
    if (auto record = unconfirmed_record(failure, request.user.name)) request.record(std::move(*record));
    throw;
  }
}

}  // namespace

Handler::Answer Handler::attempt(const std::function<std::string()>& work) {
  const auto refusal = [](const Problem& problem) {
    json::Tree body{{"error", problem.what()}};
    if (!problem.diagnostics.empty()) body["diagnostics"] = diagnostics_json(problem.diagnostics);
    return Answer{problem.status, problem.fields, json::dump(body), problem.failure};
  };
  try {
    return {.body = work()};
  } catch (const Problem& problem) {
    return refusal(problem);
  } catch (const store::Unavailable& error) {
    return refusal(
        {503, fmt::format("the store does not answer, so this may or may not be done: {}", error.what())});
  } catch (const std::exception& error) {
    return refusal({422, error.what()});
  }
}

void Handler::on_head(const net::HttpHead& head) {
  if (frontend::answer_health_check(head, context_.audit, responder_)) return;
  head_ = &head;
  request_.reset();
  address_ = context_.config->request_policy.address_behind(responder_.peer(), head.headers);
  const Answer answer = attempt([&] {
    route(head);
    return std::string();
  });
  if (answer.status != 200) send(answer);
}

void Handler::route(const net::HttpHead& head) {
  refuse_if(frontend::RequestPolicy::check_ambiguity(head));
  const auto path = head.path();
  // Scrapers come by any name, and with a token, which no page can send unasked.
  if (path == "/metrics") {
    context_.authenticator.admit_token(
        identity::bearer_token(head.headers.find("Authorization").value_or("")), address_);
    if (!head.only_reads()) throw Problem(405, "use GET", "Allow: GET, HEAD\r\n");
    return;
  }
  context_.authenticator.check_host(head);
  if (serve_asset(head, responder_)) return;
  context_.authenticator.check_origin(head);
  std::vector<std::string> methods;
  for (const Route& each : routes()) {
    std::vector<std::string> parameters;
    if (!path.starts_with(kApi) || !each.matches(path.substr(kApi.size() - 1), parameters)) continue;
    methods.emplace_back(each.method);
    if (each.method == head.method)
      request_ = std::make_shared<Request>(
          Request{context_, each, {}, address_, head.headers, std::move(parameters)});
  }
  admit(head);
  if (methods.empty())
    throw Problem(404,
                  "this is callgate's admin listener; it serves the console at /, /api/openapi.json, "
                  "/metrics, /healthz and /readyz");
  if (!request_)
    throw Problem(405, "use " + text::join(methods, " or "),
                  fmt::format("Allow: {}\r\n", text::join(methods, ", ")));
  if (head.is("POST") || head.is("PUT")) refuse_if(frontend::RequestPolicy::check_media_type(head));
}

void Handler::admit(const net::HttpHead& head) {
  if (request_ && request_->route.needs == Level::nobody) {
    if (head.has_body && head.length.value_or(kLargestSignIn + 1) > kLargestSignIn)
      throw Problem(413, fmt::format("a sign-in needs a Content-Length of at most {}", kLargestSignIn));
    return;
  }
  const auto token = identity::bearer_token(head.headers.find("Authorization").value_or(""));
  // A proxy in front may have an Authorization of its own.
  const bool has_token = !token.empty() && !head.headers.find("X-CSRF-Token");
  User user = has_token ? context_.authenticator.admit_token(token, address_)
                        : context_.authenticator.admit_session(head);
  responder_.vouch(Budget::kNobody);
  if (!request_) return;
  user.require(request_->route.needs);
  request_->user = std::move(user);
}

void Handler::on_request(net::HttpHead& /*head*/, std::string body, Lease lease) {
  if (!request_) {
    const auto serve = [this](const store::Outcome& poll) { serve_metrics(context_.site, poll, responder_); };
    context_.site.loop_context.store.ask(store::PollRequest{.all = true}, lifetime_.guard(serve));
    return;
  }
  request_->body = std::move(body);
  request_->stop = abandoned_.get_token();
  lease_ = std::move(lease);
  waits_until_ = context_.loop.now() + kLongestWait;
  start();
}

void Handler::start() {
  const Route& chosen = request_->route;
  Answer answer = attempt([&] {
    // Again, since the user may have been removed while the body came or the request waited.
    admit(*head_);
    request_->read(head_->query());
    request_->view = context_.site.view();
    if (chosen.runs == Route::Runs::at_once) return json::dump(chosen.answer(*request_));
    if (chosen.runs == Route::Runs::for_anybody)
      request_->flow_cookie = context_.authenticator.flow_cookie(request_->headers);
    if (chosen.runs == Route::Runs::with_servers) open_servers();
    run_on_pool();
    return std::string();
  });
  if (!answer.body.empty()) on_done(std::move(answer));
}

void Handler::open_servers() {
  const auto servers = request_->parameters.empty() ? std::span(request_->view.config->servers)
                                                    : std::span(&request_->server(), 1);
  for (const config::Server& server : servers)
    request_->apart[server.gate.name] = context_.site.open_apart(server);
}

void Handler::run_on_pool() {
  auto [count, most] = std::pair(&context_.lengthy, AdminContext::kMostLengthy);
  if (request_->route.runs == Route::Runs::briefly)
    std::tie(count, most) = std::pair(&context_.brief, AdminContext::kMostBrief);
  if (request_->route.runs == Route::Runs::for_anybody)
    std::tie(count, most) = std::pair(&context_.signing_in, AdminContext::kMostSigningIn);
  std::atomic<std::size_t>& running = *count;
  const auto done =
      lifetime_.guard(context_.loop.mailbox(), [this](Answer answer) { on_done(std::move(answer)); });
  const auto job = [&running, request = request_, abandoned = abandoned_,
                    done](const std::stop_token& ending) mutable {
    const std::stop_callback passes_on(ending, [&abandoned] { abandoned.request_stop(); });
    Answer answer = attempt([&request] { return carry_out(*request); });
    request.reset();
    --running;
    done(std::move(answer));
  };
  if (++running <= most && context_.blocking_pool.start(job)) return;
  --running;
  throw Problem(503, "the console is busy with other requests; try again", "Retry-After: 1\r\n");
}

void Handler::on_done(Answer answer) {
  if (answer.status == 200 && request_->is_unchanged && context_.loop.now() < waits_until_) {
    look_again_.set(kPollInterval);
    return;
  }
  if (answer.status == 200 && request_->finish)
    answer = attempt([this] { return json::dump(request_->finish(*request_)); });
  answer.fields += request_->fields;
  send(answer);
}

void Handler::on_fault(const net::HttpFault& fault) {
  lifetime_ = {};
  look_again_.cancel();
  send({fault.status, {}, json::dump({{"error", fault.message}})});
}

void Handler::send(const Answer& answer) {
  if (!answer.failure.empty()) {
    ++context_.site.traffic.auth_failures;
    context_.site.loop_context.recorder.add_auth_failure({address_, answer.failure, answer.status});
    responder_.close_after_answer();
  }
  request_.reset();
  lease_.release();
  responder_.respond(
      answer.status,
      fmt::format("{}Cache-Control: no-store\r\n{}{}", net::kJsonFields, kSecurityFields, answer.fields),
      answer.body);
}

}  // namespace callgate::admin
