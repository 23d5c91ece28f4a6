#include <unistd.h>

#include <cstdint>
#include <stdexcept>

#include "callgate/base/unicode.h"
#include "callgate/oauth/redirect.h"
#include "callgate/os/process.h"
#include "commands.h"
#include "installed.h"
#include "state.h"

namespace callgate::cli {
namespace {

Url read_signed_url(const Arguments& arguments) {
  if (arguments.has("SERVER") && !arguments.has("server-config"))
    throw UsageError(
        "a server's name needs its config; give --server-config CONFIG, or --upstream URL in place of the "
        "name");
  upstream::Target target;
  config::read_target(arguments,
                      arguments.required("upstream", "say which server; give its name, or --upstream URL"),
                      target);
  return target.url;
}

oauth::SignIn ask_a_person(const Arguments& arguments, oauth::Web& web, const Url& server,
                           const oauth::LoginOptions& login_options) {
  oauth::Redirect redirect(static_cast<std::uint16_t>(arguments.number("redirect-port", 0, 1, UINT16_MAX)));
  oauth::Authorization authorization(web, server, login_options, redirect.url());
  fmt::print(stderr,
             "Sign in at this address, in a browser on any machine:\n\n{}\n\nIf the browser then cannot open "
             "{}, paste its whole address here.\n",
             text::printable(authorization.url()), redirect.url());
  if (!arguments.toggle("no-browser")) os::open_in_browser(authorization.url());
  return authorization.finish(web, redirect.await(authorization, STDIN_FILENO, [] {
    fmt::print(stderr,
               "That is not the answer to this sign-in; paste the whole address, with its code and state.\n");
  }));
}

int change_sign_in(const Arguments& arguments, bool signs_in) {
  const Url url = read_signed_url(arguments);
  const oauth::SignInFile file(config::state_dir(arguments), url, arguments.text("SERVER"));
  const std::string target = arguments.text("SERVER", config::shown_url(url));
  check_recordable(arguments);
  if (signs_in) {
    const oauth::LoginOptions login_options = config::read_login_options(arguments);
    oauth::Web web(config::read_egress(arguments));
    const oauth::SignIn sign_in = login_options.as_machine
                                      ? oauth::sign_in_as_machine(web, url, login_options)
                                      : ask_a_person(arguments, web, url, login_options);
    become_owner_of_state(arguments);
    const os::Descriptor lock = file.lock();
    file.write(sign_in);
    if (!sign_in.can_renew())
      fmt::print(stderr,
                 "callgate: no refresh token was given, so this sign-in ends when its access token does\n");
  } else {
    become_owner_of_state(arguments);
    if (!file.exists())
      throw std::runtime_error(
          fmt::format("there is no sign-in to {}; name the server as `login` did", target));
    const os::Descriptor lock = file.lock();
    file.remove();
  }
  record_act(arguments, audit::record("admin")
                            .text("action", arguments.command_name)
                            .text("target", "server " + target)
                            .text("by", os::who_runs_this()));
  fmt::print("signed {} {}\n", signs_in ? "in to" : "out of", text::printable(target));
  return kSuccess;
}

FlagGroup which_server_flags() {
  return {"The server",
          {{"SERVER", "", "Its name in --server-config", Flag::Kind::positional},
           {"upstream", "URL", "Its URL, in place of a name"}}};
}

}  // namespace

Command login_command() {
  using Kind = Flag::Kind;
  const FlagGroup options{
      "Options",
      {{"client-id", "ID", "A client that is already registered [register one]"},
       {"client-secret", "SECRET", "Its secret; expands ${NAME} and ${file:PATH}"},
       {"client-credentials", "", "Sign in as that client, with no person", Kind::toggle},
       {"scope", "SCOPE", "What to ask for; repeatable [what the server names]", Kind::repeated},
       {"issuer", "URL", "Which of the server's authorization servers; needed with a secret [the first]"},
       {"redirect-port", "PORT", "Of http://127.0.0.1:PORT/callback [any free one]"},
       {"no-browser", "", "Only print the address to sign in at", Kind::toggle}}};
  return {"login",
          "Signs in to a server that wants OAuth",
          {which_server_flags(), options, egress_flags(), borrowed_state_flags()},
          [](const Arguments& arguments) { return change_sign_in(arguments, true); }};
}

Command logout_command() {
  return {"logout",
          "Forgets a sign-in",
          {which_server_flags(), borrowed_state_flags()},
          [](const Arguments& arguments) { return change_sign_in(arguments, false); }};
}

}  // namespace callgate::cli
