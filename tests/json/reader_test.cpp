#include "callgate/json/reader.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "callgate/json/repair.h"
#include "callgate/json/spans.h"
#include "support/dice.h"

namespace callgate::json {
namespace {

using testing::Dice;

Fault fault_of(std::string_view text) {
  return Reader().read(text).fault;
}

std::string dump(Value value) {
  const Node& node = value.node();
  std::string text = fmt::format("<{}", static_cast<int>(node.type));
  if (node.is_oversized()) return text.append(node.characters, node.size) + ">";
  if (value.is(Type::number)) text += fmt::format(" {} {}", static_cast<int>(node.form), node.large_integer);
  text += value.is_true() ? "true" : value.string();
  for (const Value element : value.elements()) text += dump(element);
  for (const Member member : value.members()) text += std::string(member.key) + dump(member.value);
  return text + ">";
}

std::string generate(Dice& dice, int depth) {
  const std::size_t kind = dice.below(depth > 3 ? 2 : 4);
  if (kind == 0) {
    return dice.pick({"0", "-0", "17", "1.0", "1e0", "-2.5E-3", "9223372036854775807", "18446744073709551615",
                      "-9223372036854775808", "1e308", "1e-999", "true", "false", "null"});
  }
  if (kind == 1) {
    return dice.pick({R"("")", R"("a\"1e999")", R"("\\ud800")", R"("\ud83d\ude00")", "\"\u00E9\"",
                      R"("\u0000\n\/")", R"("99999999999999999999999")"});
  }
  std::string text = kind == 2 ? "[" : "{";
  for (std::size_t count = dice.below(4); count > 0; --count) {
    if (kind == 3)
      text += dice.pick({R"("a":)", R"("\u0061" : )", R"("b":)", R"("B":)", R"("":)", R"("c\\":)"});
    text += generate(dice, depth + 1) + (count > 1 ? ", " : "");
  }
  return text + (kind == 2 ? "]" : "}");
}

void damage(Dice& dice, std::string& text) {
  const std::size_t at = dice.below(text.size());
  text.replace(at, dice.below(2),
               dice.pick({"", "\"", "\\", ",", "}", "[", "0", "-", ".", "e", "\xff", "\n", "\\ud800"}));
}

TEST(Reader, GivesTheSameVerdictsAndValuesOnBothPaths) {
  Dice dice(1);
  Reader fast;
  Reader slow;
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text = generate(dice, 0);
    if (dice.one_in(3)) damage(dice, text);
    const std::string trigger = dice.pick({"123456789012345678901234567890", "-1e999", R"("\udc00")"});
    const Reading plain = fast.read("[0, " + text + "]");
    const Reading forced = slow.read(fmt::format("[{}, {}]", trigger, text));
    ASSERT_EQ(plain.fault, forced.fault) << text;
    if (plain.fault != Fault::none) {
      ++refused;
      continue;
    }
    ASSERT_TRUE(forced.repaired);
    accepted += plain.repaired ? 0 : 1;
    // The tape has the array, the first element, and then the generated value.
    ASSERT_EQ(dump(Value(&plain.root.node() + 2)), dump(Value(&forced.root.node() + 2))) << text;
  }
  EXPECT_GT(accepted, 10000);
  EXPECT_GT(refused, 3000);
}

TEST(Reader, MarksOnlyTheOversizedNumbers) {
  Reader reader;
  const Value root =
      reader.read(R"({"a":1,"b":18446744073709551616,"s":"7","c":-9223372036854775809,"d":1e999,"e":2})")
          .root;
  for (const auto* key : {"b", "c", "d"}) EXPECT_EQ(root[key].node().form, Form::oversized) << key;
  EXPECT_EQ(root["a"].node().form, Form::integer);
  EXPECT_EQ(root["e"].node().integer, 2);
}

TEST(Reader, ReadsALoneSurrogateAsTheReplacementCharacter) {
  EXPECT_EQ(unquote(R"("a\ud83d")"), "a\uFFFD");
  EXPECT_EQ(unquote(R"("\ude00a")"), "\uFFFDa");
  EXPECT_EQ(unquote(R"("\ud83d\u0041")"), "\uFFFDA");
  EXPECT_EQ(unquote(R"("\ud83d\ud83d\ude00")"), "\uFFFD\U0001F600");
}

TEST(Reader, RefusesWhatIsNotJson) {
  using namespace std::string_view_literals;
  for (const auto text :
       {""sv, "{} {}"sv, "{}\0"sv, "[1,]"sv, "[01]"sv, "[NaN]"sv, "[1e999x]"sv, "\xEF\xBB\xBF{}"sv,
        "[000000000000000000000000001]"sv, "[\"a\nb\"]"sv, R"(["\ud8"])"sv, "{}//"sv}) {
    EXPECT_EQ(fault_of(text), Fault::syntax) << text;
  }
  EXPECT_EQ(fault_of("[\"\xED\xA0\x80\"]"), Fault::encoding);
  EXPECT_EQ(fault_of("[\"\xC0\xAF\"]"), Fault::encoding);
}

TEST(Reader, FindsARepeatedKeyAtAnyDepthAndWidth) {
  EXPECT_EQ(fault_of(R"([{"x":{"a":1,"\u0061":2}}])"), Fault::duplicate_key);
  EXPECT_EQ(fault_of(R"({"a":{"a":1},"A":2})"), Fault::none);
  std::string wide = "{";
  for (int i = 0; i < 500; ++i) wide += fmt::format(R"("k{}":0,)", i);
  EXPECT_EQ(fault_of(wide + R"("k":0})"), Fault::none);
  EXPECT_EQ(fault_of(wide + R"("k77":0})"), Fault::duplicate_key);
}

TEST(Reader, AllowsExactly128Levels) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(fault_of(nested(128)), Fault::none);
  EXPECT_EQ(fault_of(nested(129)), Fault::too_deep);
  EXPECT_EQ(fault_of(nested(100000)), Fault::too_deep);
}

TEST(Reader, TakesNothingFromTheRoomPastAString) {
  Reader reader;
  std::string text = R"({"a":[1,"b"]} 12345")" + std::string(kReadAhead, '1');
  text.resize(text.find(' '));
  ASSERT_TRUE(Source(text).has_room);
  EXPECT_EQ(reader.read(text).root["a"].size(), 2);
  text.resize(text.find('b'));
  EXPECT_EQ(reader.read(text).fault, Fault::syntax);
}

TEST(SpellOut, KeepsWhatReadingWouldLose) {
  EXPECT_EQ(
      spell_out(R"([0.1,-0.0,0e999,1.50000000000000000000,25e2,9007199254740993,"\ud83d\ude00\\ud800"])"),
      std::nullopt);
  for (const std::string number :
       {"0.10000000000000000001", "9007199254740993.0", "1e18", "1e-999", "5e-324"})
    EXPECT_EQ(spell_out(number), quote("!" + number));
  EXPECT_EQ(spell_out(R"({"\ud800":["!1e18",true,1]})"), R"({"!\"\\ud800\"":["=!1e18",true,1]})");
}

TEST(Spans, EditOneValueAndNothingElse) {
  const std::string_view text = R"( {"a": "}\"", "p\u0061rams" : {"id": [1, {"id": 2}], "n": 1.10 }} )";
  EXPECT_EQ(find_span(text, {"params", "id"}), R"([1, {"id": 2}])");
  EXPECT_EQ(find_span(text, {"id"}), "");
  EXPECT_EQ(splice(text, {{find_span(text, {"params", "id"}), "7"}, {find_span(text, {"absent"}), "8"}}),
            R"( {"a": "}\"", "p\u0061rams" : {"id": 7, "n": 1.10 }} )");
}

TEST(Spans, QuoteAlwaysWritesJson) {
  EXPECT_EQ(quote("a\"\\\n\x01\xff"), R"("a\"\\\n\u0001\ufffd")");
}

}  // namespace
}  // namespace callgate::json
