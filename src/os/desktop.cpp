#include "callgate/os/desktop.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "callgate/os/process.h"

namespace callgate::os {

std::optional<Desktop> Desktop::find(bool on_stdio) {
  Desktop desktop{find_program("notify-send")};
  if (desktop.program.empty()) return std::nullopt;
  if (has_display()) return desktop;
  const std::string socket = fmt::format("/run/user/{}/bus", getuid());
  if (!on_stdio || access(socket.c_str(), W_OK) != 0) return std::nullopt;
  desktop.bus = "unix:path=" + socket;
  return desktop;
}

Launch Desktop::notification(const std::string& title, std::string body) const {
  // The program undoes backslashes, and desktops take the rest for markup.
  for (const auto& [sign, escape] :
       {std::pair("\\", "\\\\"), std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;")})
    boost::replace_all(body, sign, escape);
  Launch launch{.command = {program, "--app-name=callgate", "--", title, body}, .sandbox = {.is_on = false}};
  if (!bus.empty())
    launch.environment = std::vector<std::string>{"DBUS_SESSION_BUS_ADDRESS=" + bus, "LANG=C.UTF-8"};
  return launch;
}

}  // namespace callgate::os
