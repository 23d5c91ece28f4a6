#include "callgate/identity/key_set.h"

#include <cjose/jwk.h>
#include <cjose/jws.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>
#include <utility>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"
#include "callgate/json/tree.h"

namespace callgate::identity {
namespace {

bool suits(std::string_view algorithm, json::Value key) {
  if (key["alg"].given() && key["alg"].string() != algorithm) return false;
  if (algorithm.starts_with("Ed"))
    return key["kty"].string() == "OKP" &&
           (key["crv"].string() == "Ed25519" || (key["crv"].string() == "Ed448" && algorithm == "EdDSA"));
  if (!algorithm.starts_with("ES")) {
    const auto modulus = crypto::from_base64url(key["n"].string()).value_or("");
    return key["kty"].string() == "RSA" && modulus.size() * 8 >= KeySet::kFewestRsaBits;
  }
  return key["kty"].string() == "EC" &&
         key["crv"].string() == (algorithm == "ES512" ? "P-521" : "P-" + std::string(algorithm.substr(2)));
}

bool is_signed_with_eddsa(std::string_view token, std::string_view point) {
  constexpr std::size_t kEd25519Size = 32;
  const auto bytes = [](std::string_view each) {
    return reinterpret_cast<const unsigned char*>(each.data());
  };
  const auto dot = token.rfind('.');
  const std::string signature = crypto::from_base64url(token.substr(dot + 1)).value_or("");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_new_raw_public_key(point.size() == kEd25519Size ? EVP_PKEY_ED25519 : EVP_PKEY_ED448, nullptr,
                                  bytes(point), point.size()),
      EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes(signature), signature.size(), bytes(token), dot) == 1;
}

bool is_signed_with(std::string_view token, const cjose_jwk_t* key) {
  cjose_err error{};
  const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> signed_text(
      cjose_jws_import(token.data(), token.size(), &error), cjose_jws_release);
  return signed_text && cjose_jws_verify(signed_text.get(), key, &error);
}

}  // namespace

KeySet KeySet::download(oauth::Web& web, const Issuer& issuer) {
  const auto given = Url::parse(issuer.keys_url);
  const oauth::Answer answer =
      web.get(given ? *given : oauth::Provider::discover(web, issuer.issuer, "jwks_uri").endpoint("jwks_uri"),
              {{"Accept", "application/jwk-set+json, application/json"}});
  if (answer.status != 200 || !answer["keys"].is(json::Type::array))
    throw std::runtime_error(fmt::format("it answered HTTP {} with no key set", answer.status));
  return KeySet(answer.body.value());
}

KeySet::KeySet(json::Value document) {
  for (const json::Value given : document["keys"].elements()) {
    if (keys_.size() == kMostKeys) break;
    if (given["use"].given() && given["use"].string() != "sig") continue;
    if (given["key_ops"].given() && !text::is_among("verify", json::strings_of(given["key_ops"]))) continue;
    Key key{.id = std::string(given["kid"].string())};
    for (const auto algorithm : kJwtAlgorithms) {
      if (suits(algorithm, given)) key.algorithms.push_back(algorithm);
    }
    if (!key.algorithms.empty() && given["kty"].string() == "OKP") {
      key.point = crypto::from_base64url(given["x"].string()).value_or("");
      keys_.push_back(std::move(key));
      continue;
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
    const bool is_good = key.material ? is_signed_with(jwt.text, key.material.get())
                                      : is_signed_with_eddsa(jwt.text, key.point);
    ERR_clear_error();
    return is_good;
  });
}

}  // namespace callgate::identity
