#include "callgate/identity/session_ids.h"

#include <gtest/gtest.h>

namespace callgate::identity {
namespace {

TEST(SessionIds, OpenOnlyForTheirKeyServerAndCaller) {
  const SessionIds ids({"key"}, "files");
  const std::string id = ids.mint("s-1", kAnonymous);
  EXPECT_EQ(ids.open(id, kAnonymous).value_or(Session{}).upstream, "s-1");
  EXPECT_NE(ids.mint("s-1", kAnonymous), id);
  EXPECT_FALSE(ids.open(id, Caller{.id = "other"}));
  EXPECT_FALSE(SessionIds({"key"}, "mail").open(id, kAnonymous));
  EXPECT_FALSE(SessionIds({"other"}, "files").open(id, kAnonymous));
  for (std::size_t at = 0; at < id.size(); ++at) {
    std::string forged = id;
    forged[at] = forged[at] == '0' ? '1' : '0';
    EXPECT_FALSE(ids.open(forged, kAnonymous)) << forged;
  }
}

}  // namespace
}  // namespace callgate::identity
