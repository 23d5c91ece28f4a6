#include "callgate/approval/desktop.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "callgate/approval/request.h"
#include "callgate/base/unicode.h"

namespace callgate::approval {

std::optional<Desktop> Desktop::find(bool on_stdio) {
  Desktop desktop{os::find_program("notify-send")};
  if (desktop.program.empty()) return std::nullopt;
  if (os::environment("DISPLAY") || os::environment("WAYLAND_DISPLAY")) return desktop;
  const std::string socket = fmt::format("/run/user/{}/bus", getuid());
  if (!on_stdio || access(socket.c_str(), W_OK) != 0) return std::nullopt;
  desktop.bus = "unix:path=" + socket;
  return desktop;
}

os::Launch Desktop::notification_of(const store::Approval& request) const {
  std::string words = text::printable(
      fmt::format("{} on {}", text::excerpt(about(request, "tool"), 80), about(request, "server")));
  // The program undoes backslashes, and desktops take the rest for markup.
  for (const auto& [sign, escape] :
       {std::pair("\\", "\\\\"), std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;")})
    boost::replace_all(words, sign, escape);
  os::Launch launch{
      .command = {program, "--app-name=callgate", "--", "A call needs your approval",
                  fmt::format("{}. To decide, run: callgate console, or callgate approvals show {}", words,
                              request.id)},
      .sandbox = {.is_on = false}};
  if (!bus.empty())
    launch.environment = std::vector<std::string>{"DBUS_SESSION_BUS_ADDRESS=" + bus, "LANG=C.UTF-8"};
  return launch;
}

}  // namespace callgate::approval
