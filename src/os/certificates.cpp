#include "callgate/os/certificates.h"

#include <unistd.h>

#include <array>

namespace callgate::os {

std::optional<std::string> system_certificates() {
  constexpr std::array kBundles{
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Alpine and NixOS
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora and RHEL
      "/etc/pki/tls/certs/ca-bundle.crt",                   // Amazon Linux and older Red Hat systems
      "/etc/ssl/ca-bundle.pem",                             // openSUSE
      "/etc/ssl/cert.pem",
  };
  for (const char* bundle : kBundles) {
    if (access(bundle, R_OK) == 0) return bundle;
  }
  return std::nullopt;
}

}  // namespace callgate::os
