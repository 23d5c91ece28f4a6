#include "connect_pages.h"

#include <fmt/format.h>

#include "callgate/base/unicode.h"
#include "callgate/identity/openid.h"
#include "callgate/os/log.h"

namespace callgate::frontend {
namespace {

constexpr std::string_view kPageFields =
    "Content-Type: text/html; charset=utf-8\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; "
    "frame-ancestors 'none'\r\n"
    "Referrer-Policy: same-origin\r\n";

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · callgate</title>
<style>:root {{ color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }}
main {{ max-width: 32rem; margin: 12vh auto; padding: 0 1rem; overflow-wrap: anywhere }}
form {{ display: grid; gap: .5rem; margin: 1.5rem 0 }} input, button {{ font: inherit; padding: .5rem }}</style>
<main><h1>{0}</h1><p>{1}</p>{2}</main></html>
)";

std::string as_html(std::string_view words) {
  std::string html;
  for (const char c : text::printable(words))
    html += text::contains("&<>\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return html;
}

accounts::Step page_for_problem(int status, std::string words) {
  return {status, "That did not work", std::move(words)};
}

}  // namespace

bool ConnectPages::serves(const Site& site, std::string_view path) {
  return site.portal && (path.starts_with(accounts::kConnectPath) || path == accounts::kReturnPath);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a failing mutex could throw
ConnectPages::~ConnectPages() {
  if (job_ != 0) portal_->services.pool->withdraw(address_, job_);
}

/// The prefix keeps other hosts of the domain from planting one.
std::string ConnectPages::cookie_name() const {
  return is_secure() ? "__Host-callgate_connect" : "callgate_connect";
}

void ConnectPages::on_head(const net::HttpHead& head) {
  const auto own = Url::parse(portal_->public_url);
  if (head.has_body && head.length.value_or(kLargestForm + 1) > kLargestForm) {
    send(page_for_problem(413, "The form is too large. Paste only your token."));
  } else if (head.is("POST") && (!own || head.headers.find("Origin") != own->origin())) {
    // Else another site could post its owner's token, and have this browser's account connected to that.
    send(page_for_problem(
        403, fmt::format("The form did not come from {}. Open the link itself.", portal_->public_url)));
  }
}

void ConnectPages::on_request(const net::HttpHead& head, std::string_view body) {
  Form query = parse_form(head.query()).value_or(Form());
  if (head.path() == accounts::kReturnPath) {
    const auto cookies = cookies_named(head.headers, cookie_name());
    run([cookie = std::string(cookies.size() == 1 ? cookies.front() : ""), query](const auto& connecting) {
      return connecting.come_back(cookie, query);
    });
    return;
  }
  const accounts::Intent intent{text::excerpt(head.path().substr(accounts::kConnectPath.size()), 64),
                                text::excerpt(query["for"], 64)};
  Form form = parse_form(body).value_or(Form());
  if (percent_encode(intent.server) != intent.server || (!head.query().empty() && intent.tag.empty())) {
    send(page_for_problem(404, "The link is incomplete. Copy the whole of it."));
  } else if (head.is("DELETE")) {
    check_token({intent.server},
                std::string(identity::bearer_token(head.headers.find("Authorization").value_or(""))));
  } else if (!head.is("POST")) {
    ask_who(intent);
  } else if (form.contains("issuer")) {
    run([intent, prefix = form["issuer"]](const auto& connecting) {
      return connecting.identify(intent, prefix);
    });
  } else {
    const auto pasted = text::trim(form["token"]);
    const auto bare = identity::bearer_token(pasted);
    check_token(intent, std::string(bare.empty() ? pasted : bare));
  }
}

/// It is the same whether or not there is such a server, which only callers may learn.
void ConnectPages::ask_who(const accounts::Intent& intent) {
  const bool connects = !intent.tag.empty();
  std::string forms;
  for (const identity::Issuer& issuer : portal_->issuers)
    forms +=
        fmt::format(R"(<form method="post"><button name="issuer" value="{}">Sign in with {}</button></form>)",
                    as_html(issuer.prefix), as_html(Url::parse(issuer.issuer).value_or(Url()).host));
  const identity::AuthConfig& auth = site_.authenticator.realm().auth;
  if (auth.grants || auth.issuers.size() > portal_->issuers.size())
    forms += fmt::format(
        R"(<form method="post"><label for="token">Your callgate token</label><input id="token" name="token" type="password" autocomplete="off" required>)"
        R"(<small>It is in your own MCP client's settings. Never paste one that somebody has sent you for this.</small><button>{}</button></form>)",
        connects ? "Continue" : "Disconnect");
  send({200, fmt::format("{} your account at {}", connects ? "Connect" : "Disconnect", intent.server),
        connects ? "Your agent's calls through callgate will then act as you there. First show that you are "
                   "the caller for whom this link was made."
                 : "callgate will forget your tokens for that server. First show who you are."},
       forms);
}

void ConnectPages::check_token(const accounts::Intent& intent, const std::string& token) {
  const auto go_on = [this, intent](const identity::Verdict& verdict) {
    const auto& caller = verdict.caller;
    const auto route = site_.routes.find(intent.server);
    // Else a token for one server could replace its caller's account at another.
    const bool may_use =
        caller && route != site_.routes.end() && caller->may_use(intent.server, route->second->access.roles);
    if (may_use && caller->is_individual()) {
      run([intent, id = caller->id, name = caller->name](const auto& connecting) {
        return connecting.go_on_as(intent, id, name);
      });
      return;
    }
    std::string why = verdict.reason;
    if (caller) why = may_use ? "that token is a shared one" : "that token is not for a server of this name";
    const int status = verdict.status == 503 ? 503 : 403;
    if (status == 403) {
      ++site_.traffic.auth_failures;
      site_.loop_context.recorder.add_auth_failure({address_, why, status, verdict.holder});
    }
    send(page_for_problem(status, fmt::format("Nothing was done, as {}. Go back, and try again.", why)));
  };
  if (const auto verdict = site_.authenticator.check(token)) {
    go_on(*verdict);
  } else {
    site_.authenticator.look_up(token, lifetime_.guard(go_on));
  }
}

void ConnectPages::run(Work work) {
  auto done =
      lifetime_.guard(site_.loop_context.loop.mailbox(), [this](const accounts::Step& step) { send(step); });
  job_ = portal_->services.pool->run(
      address_, [portal = portal_, address = address_, work = std::move(work), done = std::move(done)] {
        try {
          done(work(accounts::Connecting(*portal, address)));
        } catch (const std::runtime_error& error) {
          log::warn("connecting an account from {} has failed: {}", address, error.what());
          done(page_for_problem(502, fmt::format("Nothing was done: {}.", error.what())));
        }
      });
}

void ConnectPages::send(const accounts::Step& step, std::string_view forms) {
  std::string fields(kPageFields);
  if (!step.location.empty()) fields += fmt::format("Location: {}\r\n", step.location);
  if (!step.cookie.empty())
    fields += fmt::format("Set-Cookie: {}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}\r\n",
                          cookie_name(), step.cookie, std::chrono::seconds(identity::kSignInTime).count(),
                          is_secure() ? "; Secure" : "");
  responder_.respond(step.status, fields,
                     fmt::format(kPage, as_html(step.title), as_html(step.words), forms));
}

}  // namespace callgate::frontend
