#include <cjose/jwk.h>
#include <cjose/jws.h>
#include <nlohmann/json.hpp>
#include <openssl/err.h>

#include <algorithm>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/identity/jwt.h"
#include "callgate/json/tree.h"

namespace callgate::identity {
namespace {

bool suits(std::string_view algorithm, json::Value key) {
  if (key["alg"].given() && key["alg"].string() != algorithm) return false;
  if (!algorithm.starts_with("ES")) {
    const auto modulus = crypto::from_base64url(key["n"].string()).value_or("");
    return key["kty"].string() == "RSA" && modulus.size() * 8 >= KeySet::kFewestRsaBits;
  }
  return key["kty"].string() == "EC" &&
         key["crv"].string() == (algorithm == "ES512" ? "P-521" : "P-" + std::string(algorithm.substr(2)));
}

}  // namespace

KeySet::KeySet(json::Value document) {
  for (const json::Value given : document["keys"].elements()) {
    if (keys_.size() == kMostKeys) break;
    if (given["use"].given() && given["use"].string() != "sig") continue;
    if (given["key_ops"].given() && !text::is_among("verify", json::strings_of(given["key_ops"]))) continue;
    Key key{.id = std::string(given["kid"].string())};
    for (const auto algorithm : kJwtAlgorithms) {
      if (suits(algorithm, given)) key.algorithms.push_back(algorithm);
    }
    json::Tree public_parts = json::Tree::object();
    for (const char* field : {"kty", "n", "e", "crv", "x", "y"}) {
      if (!given[field].string().empty()) public_parts[field] = given[field].string();
    }
    const std::string written = json::dump(public_parts);
    cjose_err error{};
    cjose_jwk_t* material =
        key.algorithms.empty() ? nullptr : cjose_jwk_import(written.data(), written.size(), &error);
    if (material == nullptr) continue;
    key.material = {material, cjose_jwk_release};
    keys_.push_back(std::move(key));
  }
}

bool KeySet::verifies(const Jwt& jwt) const {
  return std::ranges::any_of(keys_, [&jwt](const Key& key) {
    if (!text::is_among(jwt.algorithm, key.algorithms) ||
        (!jwt.key_id.empty() && !key.id.empty() && jwt.key_id != key.id))
      return false;
    cjose_err error{};
    const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> signed_text(
        cjose_jws_import(jwt.text.data(), jwt.text.size(), &error), cjose_jws_release);
    const bool is_good = signed_text && cjose_jws_verify(signed_text.get(), key.material.get(), &error);
    ERR_clear_error();
    return is_good;
  });
}

}  // namespace callgate::identity
