#include <nss.h>

namespace {

/// The modules that /etc/nsswitch.conf may name belong to the system's own glibc, and can crash a static
/// program that loads them. So it keeps to the two that are built in.
[[gnu::constructor]] void use_built_in_lookups() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}

}  // namespace
