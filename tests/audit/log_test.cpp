#include "callgate/audit/log.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "../../src/audit/chain.h"
#include "callgate/audit/browser.h"
#include "callgate/audit/verify.h"
#include "callgate/base/text.h"
#include "support/scratch_folder.h"

namespace callgate::audit {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class Audit : public ::testing::Test {
 protected:
  /// A process's life: its start and two records in one file, and two more in another.
  Head write_chain(const std::string& key = "", Time time = wall_clock()) const {
    Chain chain(folder, key, 1, {});
    for (int part = 0; part < 2; ++part)
      chain.append("\"type\":\"decision\",\"outcome\":\"denied\"\n\"type\":\"result\"",
                   time + Duration(part));
    return chain.head();
  }
  [[nodiscard]] std::string path(std::size_t file) const {
    return folder + "/" + list_parts(folder).at(file).name();
  }
  [[nodiscard]] std::string content(std::size_t file) const { return os::read_file(path(file), kMiB); }
  void replace(std::size_t file, const std::string& text) const { std::ofstream(path(file)) << text; }
  [[nodiscard]] std::string fault(const Expected& expected = {}) const {
    return verify(folder, expected).fault;
  }

  testing::ScratchFolder scratch;
  std::string folder = scratch.path;
};

TEST_F(Audit, AnyChangedByteIsFoundAndItsLineNamed) {
  write_chain();
  const std::string sound = content(0);
  ASSERT_EQ(fault(), "");
  for (std::size_t at = 0, line = 1; at + 1 < sound.size(); line += sound[at++] == '\n' ? 1 : 0) {
    replace(0, std::string(sound).replace(at, 1, 1, static_cast<char>(sound[at] ^ 1)));
    ASSERT_TRUE(fault().starts_with(path(0) + ":" + std::to_string(line) + ": ")) << at << fault();
  }
}

TEST_F(Audit, NoLineFileOrChainVanishesUnnoticed) {
  for (int chain = 0; chain < 3; ++chain) write_chain();
  for (std::size_t file = 0; file < 5; ++file) {
    const std::string name = path(file);
    const std::string sound = content(file);
    for (const std::string& cut :
         {sound.substr(sound.find('\n') + 1), sound.substr(0, sound.find('\n') + 1), std::string()}) {
      replace(file, cut);
      // The end of the latest chain is vouched for only by a reported head, but this is not its end.
      EXPECT_NE(fault(), "") << file;
    }
    fs::remove(name);
    EXPECT_NE(fault(), "") << file;
    std::ofstream(name) << sound;
  }
  ASSERT_EQ(fault(), "");
  fs::remove(path(2));
  fs::remove(path(2));
  EXPECT_TRUE(text::contains(fault(), "which is missing"));
}

TEST_F(Audit, ACutTailShowsAgainstTheHeadAndATornLineIsNoFault) {
  const Head head = write_chain();
  replace(1, content(1).substr(0, content(1).size() - 20));
  EXPECT_EQ(fault(), "");
  EXPECT_TRUE(text::contains(verify(folder, {}).notes.at(0), "torn"));
  EXPECT_TRUE(text::contains(fault({.heads = {head}}), "--head names record 5"));
  write_chain();
  EXPECT_EQ(verify(folder, {}).records, 9);
  EXPECT_EQ(fault(), "");
}

TEST_F(Audit, AKeyedChainNeedsItsKeyAndCannotBeSwappedForAPlainOne) {
  write_chain("key");
  EXPECT_EQ(fault({"key"}), "");
  EXPECT_TRUE(text::contains(fault(), "--audit-key-file"));
  EXPECT_TRUE(text::contains(fault({"other"}), "key is another"));
  write_chain();
  EXPECT_TRUE(text::contains(fault({"key"}), "not keyed"));
  EXPECT_EQ(fault({"key", true}), "");
}

TEST_F(Audit, OldFilesGoAndTheRestStillVerifies) {
  write_chain("", wall_clock() - 200h);
  Chain old(folder, "", kMiB, {});
  old.append({}, wall_clock() - 100h);
  old.append(R"("type":"result")", wall_clock());
  ASSERT_EQ(list_parts(folder).size(), 4);
  {
    const Log log({.folder = folder, .keep_days = 2}, {});
    for (int tries = 0; tries < 2000 && list_parts(folder).size() > 2; ++tries)
      std::this_thread::sleep_for(5ms);
  }
  EXPECT_EQ(list_parts(folder).size(), 2);
  EXPECT_EQ(fault(), "");
  fs::remove(path(0));
  EXPECT_NE(fault(), "");
}

TEST_F(Audit, ChainsAreReadTogetherInOrderOfTimeAndFollowed) {
  const Time now = wall_clock();
  Chain first(folder, "", kMiB, {});
  Chain second(folder, "", kMiB, {});
  for (int step = 0; step < 4; ++step)
    (step % 2 == 0 ? first : second).append(R"("type":"result")", now + Duration(step));
  Browser browser(folder, "");
  std::string order;
  const auto note = [&](const Frame& frame, std::string_view /*line*/) {
    order += frame.chain == first.head().chain ? 'a' : 'b';
  };
  browser.read_on(note);
  second.append(R"("type":"result")", now + 9ms);
  browser.read_on(note);
  EXPECT_EQ(order, "aabbabb");
}

}  // namespace
}  // namespace callgate::audit
