#include <unistd.h>

#include <chrono>
#include <stdexcept>

#include "callgate/base/text.h"
#include "callgate/base/unicode.h"
#include "callgate/net/listener.h"
#include "callgate/os/supervisor.h"
#include "callgate/service/service.h"
#include "commands.h"

namespace callgate::cli {
namespace {

int reload(const Arguments& arguments) {
  const std::string of_service = std::string(os::kServiceRuntime) + "/reload.sock";
  const std::string socket = arguments.text("reload-socket", of_service);
  if (socket == of_service && geteuid() == 0 && access(socket.c_str(), F_OK) == 0 &&
      access(os::kServiceCredentials, F_OK) == 0)
    os::hand_over_credentials();
  const std::string answer = net::ask_locally(socket, std::chrono::minutes(1));
  const auto lines = text::split(text::trim(answer), '\n');
  if (lines.front().empty())
    throw std::runtime_error("callgate is stopping, or has too many reloads waiting; try again");
  for (const auto line : std::span(lines).subspan(1)) fmt::print(stderr, "{}\n", text::printable(line));
  if (lines.front() != service::kReloaded) throw std::runtime_error(std::string(lines.front()));
  fmt::print("{}\n", service::kReloaded);
  return kSuccess;
}

}  // namespace

Command reload_command() {
  return {
      "reload",
      "Has a running `serve` load its files now, and fails if it refuses them",
      {{"Options", {{"reload-socket", "PATH", "As it was given to `serve` [/run/callgate/reload.sock]"}}}},
      reload};
}

}  // namespace callgate::cli
