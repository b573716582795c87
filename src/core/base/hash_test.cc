#include "core/base/hash.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

// Stored indexes rest on these values.
TEST(Hash, IsFixed) {
  EXPECT_EQ(HashWord(1), 0x4179B061E0C0E0D0);
  EXPECT_EQ(HashWord(0x8000000000000029), 0xB1ACF59570E1A4BB);
  EXPECT_EQ(CombineHashes(1, 2), 0x1631F5F59FF9001A);
  EXPECT_EQ(HashBytes(""), 0x2D06800538D394C2);
  EXPECT_EQ(HashBytes("abc"), 0x78AF5F94892F3950);
  EXPECT_EQ(HashBytes(std::string(1000, 'x')), 0xC0A4877B962CBA82);
}

TEST(Hash, IsConstantOnlyWithinTheScope) {
  {
    const ScopedConstantHash constant;
    EXPECT_EQ(HashWord(1) | HashBytes("abc") | CombineHashes(1, 2), 0);
  }
  EXPECT_NE(HashWord(1), HashWord(2));
}

}  // namespace
}  // namespace hayfork
