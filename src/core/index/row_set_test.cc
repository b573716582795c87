#include "core/index/row_set.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

using testing::ElementsAre;

std::vector<RowRange> RangesOf(const RowSet& set) {
  return {set.ranges().begin(), set.ranges().end()};
}

TEST(RowSet, JoinsNeighboursAndRepeats) {
  EXPECT_THAT(RangesOf(RowSet::Of({7, 3, 4, 3})), ElementsAre(RowRange{3, 5}, RowRange{7, 8}));
  EXPECT_THAT(RangesOf(RowSet::Union({{5, 6}, {0, 9}, {9, 10}, {12, 12}})),
              ElementsAre(RowRange{0, 10}));
}

TEST(RowSet, Intersects) {
  const RowSet both = RowSet::Union({{0, 4}, {6, 10}}).Intersect(RowSet::Union({{3, 7}, {10, 11}}));
  EXPECT_THAT(RangesOf(both), ElementsAre(RowRange{3, 4}, RowRange{6, 7}));
  EXPECT_EQ(both.CountRows(), 2);
}

}  // namespace
}  // namespace hayfork
