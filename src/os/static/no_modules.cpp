#include <nss.h>
#include <openssl/crypto.h>

namespace {

/// The modules that /etc/nsswitch.conf and openssl.cnf may name belong to the system's own libraries, and can
/// crash a static program that loads them. So it keeps to what is built in.
[[gnu::constructor]] void load_no_modules() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace
