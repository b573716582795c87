#include "core/predicate/fold_case.h"

#include <utf8proc.h>

#include "core/base/hash.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

std::string Encode(int32_t point) {
  uint8_t bytes[4];
  return {bytes, bytes + utf8proc_encode_char(point, bytes)};
}

TEST(FoldCase, JoinsWhatAnyOfSqlsFoldsJoins) {
  EXPECT_EQ(FoldCase("İıIi ſSs \u212AKk"), "iiii sss kkk");
  EXPECT_EQ(FoldCase("ςσΣ ßẞ µΜ ǅǆ"), FoldCase("ΣΣΣ ßß μμ ǄǄ"));
  EXPECT_NE(FoldCase("é"), FoldCase("e"));
}

TEST(FoldCase, LowersAsciiAtEveryPlace) {
  for (int c = 0; c < 0x80; ++c) {
    EXPECT_EQ(FoldCase(std::string(11, c)), std::string(11, c >= 'A' && c <= 'Z' ? c + 32 : c));
  }
}

TEST(FoldCase, LeavesBrokenBytes) {
  EXPECT_EQ(FoldCase("AB\xE2"), "ab\xE2");
  EXPECT_EQ(FoldCase("\x84\xE2\x84İ\xC0\x80\xFFZ"), "\x84\xE2\x84i\xC0\x80\xFFz");
  EXPECT_EQ(FoldCase(std::string_view("\u212A", 2)), "\xE2\x84");
}

// Stored indexes rest on these values. scripts/fold_table.py --check compares them with DuckDB's.
TEST(FoldCase, IsFixedAndNeverLengthens) {
  std::string all;
  for (int32_t point = 0; point < 0x20000; ++point) {
    if (!utf8proc_codepoint_valid(point)) continue;
    const std::string character = Encode(point);
    const std::string folded = FoldCase(character + "    ");
    ASSERT_LE(folded.size(), character.size() + 4) << point;
    all += folded;
  }
  EXPECT_EQ(FoldCase(all), all);
  EXPECT_EQ(HashBytes(all), 0xE7C6F8C6A591B65C);
}

// tests/python/test_expressions.py compares every character with the embedded DuckDB's.
TEST(LowerCase, MayLengthenAndLeavesBrokenBytes) {
  EXPECT_EQ(LowerCase("ȺȺȺ"), "ⱥⱥⱥ");
  EXPECT_EQ(LowerCase("İı ſΣς AB\xE2"), "iı ſσς ab\xE2");
}

TEST(WholeCharacters, TrimsPartsAtEitherEnd) {
  const std::string_view text = "東a京";
  EXPECT_EQ(WholeCharacters(text), text);
  EXPECT_EQ(WholeCharacters(text.substr(1, 5)), "a");
  EXPECT_EQ(WholeCharacters(text.substr(0, 2)), "");
  EXPECT_EQ(WholeCharacters(text.substr(1, 2)), "");
}

}  // namespace
}  // namespace hayfork
