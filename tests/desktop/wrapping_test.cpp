#include "callgate/desktop/wrapping.h"

#include <gtest/gtest.h>

namespace callgate::desktop {
namespace {

TEST(Wrapping, PutsTheUrlBackUnderItsOwnKeyAlone) {
  for (const bool is_codex : {false, true}) {
    for (const char* written : {R"({"url":"https://a.example/","oauth":null})",
                                R"({"url":"https://a.example/","headers":{"X-Key":"k"}})",
                                R"({"url":"https://a.example/","http_headers":{"X-Key":"k"}})"}) {
      Entry entry{{"a"}, json::Tree::parse(written), {.is_codex = is_codex}};
      entry.value = wrapped(entry, {"callgate", "p.yaml", "a", "/state"});
      EXPECT_EQ(nlohmann::json(unwrapped(entry)), nlohmann::json::parse(written)) << is_codex;
    }
  }
}

}  // namespace
}  // namespace callgate::desktop
