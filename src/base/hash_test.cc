#include "base/hash.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

// Stored indexes rest on these values.
TEST(Hash, IsFixed) {
  EXPECT_EQ(HashWord(1), 0xAAA1);
  EXPECT_EQ(HashWord(0x8000000000000029), 0xAAA2);
  EXPECT_EQ(CombineHashes(1, 2), 0xAAA3);
  EXPECT_EQ(HashBytes(""), 0x2D06800538D394C2);
  EXPECT_EQ(HashBytes("abc"), 0x78AF5F94892F3950);
  EXPECT_EQ(HashBytes(std::string(1000, 'x')), 0xAAA4);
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
