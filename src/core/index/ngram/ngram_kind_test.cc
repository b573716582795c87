#include "core/index/ngram/ngram_kind.h"

#include <random>

#include <fmt/format.h>

#include "core/predicate/text_pattern.h"
#include "support/indexed_column.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

Predicate Like(std::string_view pattern) { return LikePredicate({}, pattern, std::nullopt, false); }
Predicate ILike(std::string_view pattern) { return LikePredicate({}, pattern, std::nullopt, true); }

arrow::ArrayVector Samples() {
  return {TextArray({"disk io", "東京都"}), TextArray({"İzmir depot", "C:\\tmp\\log"}),
          TextArray({"color 7", "ab\xE2"})};
}

std::string HexId(std::mt19937_64& random) { return fmt::format("{:016x}", random()); }

size_t ReadInVain(const IndexedColumn& column, int lookups, std::mt19937_64& random) {
  size_t read = 0;
  for (int i = 0; i < lookups; ++i) read += column.Read(Like('%' + HexId(random) + '%')).size();
  return read;
}

TEST(Ngram, ServesShortWordsAndAnyCaseByDefault) {
  const IndexedColumn x(NgramKind(), Samples());
  EXPECT_THAT(x.Read(Like("%io%")), ElementsAre(0));
  EXPECT_THAT(x.Read(Like("%東京%")), ElementsAre(0));
  EXPECT_THAT(x.Read(Like("%\\tmp%")), ElementsAre(1));
  EXPECT_THAT(x.Read(ILike("%izmir%")), ElementsAre(1));
  EXPECT_THAT(x.Read(Like("col%r _")), ElementsAre(2));
  EXPECT_THAT(x.Read(Predicate::In({}, {"disk io", "ab\xE2"})), ElementsAre(0, 2));
  EXPECT_THAT(x.Read(Like("%io東%")), IsEmpty()) << "no gram spans two values";
  EXPECT_THAT(x.index().parameters(), testing::IsSupersetOf({Pair("ngram_size", "2/3/4/5"),
                                                             Pair("case_sensitive", "false")}));
}

TEST(Ngram, SaysWhyItDeclines) {
  const IndexedColumn x(NgramKind(), Samples());
  EXPECT_THAT(x.Reason(Like("%o")), HasSubstr("shorter"));
  EXPECT_THAT(x.Reason(Predicate::In({}, {"disk io", ""})), HasSubstr("shorter"));
  EXPECT_THAT(x.Reason(Predicate::Not(Like("%panic%"))), HasSubstr("serves only"));
  EXPECT_EQ(x.Reason(Like("%o%depot%o")), "");
}

TEST(Ngram, HonoursItsParameters) {
  const IndexParameters given = {
      {"ngram_size", "4"}, {"false_positive_probability", "0.001"}, {"case_sensitive", "true"}};
  const IndexedColumn x(NgramKind(), Samples(), given);
  EXPECT_EQ(x.index().parameters(), given);
  EXPECT_THAT(x.Read(Like("%disk%")), ElementsAre(0));
  EXPECT_THAT(x.Read(Like("%DISK%")), IsEmpty());
  EXPECT_THAT(x.Reason(ILike("%DISK%")), HasSubstr("case-sensitive"));
  EXPECT_THAT(x.Reason(Like("%dis%")), HasSubstr("shorter"));
}

TEST(Ngram, AchievesAGivenRateForEachGram) {
  std::mt19937_64 random(1);
  std::vector<std::string> ids(500);
  for (std::string& id : ids) id = HexId(random);
  const IndexedColumn x(NgramKind(), {TextArray(ids)},
                        {{"ngram_size", "8"}, {"false_positive_probability", "0.1"}});
  size_t read = 0;
  for (int i = 0; i < 4000; ++i) read += x.Read(Like(fmt::format("%z{:07}%", i))).size();
  EXPECT_NEAR(read, 400, 60);
}

TEST(Ngram, FindsIdsAndWordsInLogLinesAtSevenBytesARow) {
  constexpr int kFragments = 8;
  constexpr int kRows = 8192;
  const char* const phrases[] = {"retrying upstream call", "cache miss for key", "user logged in"};
  std::mt19937_64 random(2);
  arrow::ArrayVector arrays;
  std::string id;
  for (int f = 0; f < kFragments; ++f) {
    std::vector<std::string> lines(kRows);
    for (std::string& line : lines) {
      id = HexId(random);
      const uint64_t n = random();
      line = fmt::format("{} {} req={} took {}ms", phrases[n % 3], n % 99991, id, n % 1999);
    }
    if (f == 5) lines[100] = "OOM kill";
    arrays.push_back(TextArray(lines));
  }
  const IndexedColumn x(NgramKind(), arrays);
  EXPECT_LE(x.index().size_bytes(), 7 * kFragments * kRows);
  EXPECT_THAT(x.Read(Like('%' + id + '%')), ElementsAre(kFragments - 1));
  EXPECT_THAT(x.Read(ILike("%oom%")), ElementsAre(5));
  EXPECT_THAT(x.Read(Like("%kill%")), ElementsAre(5));
  EXPECT_LE(ReadInVain(x, 1000, random), 2);
}

TEST(Ngram, TakesLongerGramsWhereIdsWouldCrowdThem) {
  std::mt19937_64 random(3);
  std::vector<std::string> ids(40000);
  for (std::string& id : ids) id = HexId(random).append(HexId(random));
  const IndexedColumn x(NgramKind(), {TextArray(ids)});
  EXPECT_EQ(x.index().parameters()["ngram_size"], "2/3/4/6");
  EXPECT_THAT(x.Read(Like('%' + ids[7].substr(3, 5) + '%')), ElementsAre(0));
  EXPECT_THAT(x.Read(Like(ids[7])), ElementsAre(0));
  EXPECT_LE(ReadInVain(x, 1000, random), 2);
}

}  // namespace
}  // namespace hayfork
