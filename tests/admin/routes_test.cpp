#include "callgate/admin/routes.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "callgate/base/text.h"
#include "callgate/json/owned.h"

namespace callgate::admin {
namespace {

/// By method and path: the role that it needs, and the fields that it takes.
using Operations = std::map<std::string, std::pair<std::string, std::set<std::string>>>;

Operations described_in(json::Value paths) {
  Operations operations;
  for (const json::Member path : paths.members()) {
    for (const json::Member verb : path.value.members()) {
      if (verb.key == "parameters") continue;
      auto& [needs, fields] = operations[std::string(verb.key) + " " + std::string(path.key)];
      needs = verb.value["x-needs"].string();
      for (const json::Value parameter : verb.value["parameters"].elements())
        fields.emplace(parameter["name"].string());
      for (const json::Member field :
           verb.value["requestBody"]["content"]["application/json"]["schema"]["properties"].members())
        fields.emplace(field.key);
    }
  }
  return operations;
}

TEST(Routes, AreThoseThatTheOpenApiDescriptionHas) {
  Operations served;
  for (const Route& route : routes()) {
    auto& [needs, fields] = served[text::lower(route.method) + " " + std::string(route.path)];
    needs = to_string(route.needs);
    for (const auto field : text::split(route.fields, ' ')) {
      if (!field.empty()) fields.emplace(field);
    }
  }
  const Asset* description = find_asset("openapi.json");
  ASSERT_NE(description, nullptr);
  EXPECT_EQ(served, described_in(json::parse(description->bytes).value()["paths"]));
}

}  // namespace
}  // namespace callgate::admin
