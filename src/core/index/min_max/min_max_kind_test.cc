#include "core/index/min_max/min_max_kind.h"

#include "support/indexed_column.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using enum Comparison;

Key Int(int64_t value) { return WordKey(SignedWord(value)); }
Predicate Is(Comparison comparison, Key key) {
  return Predicate::Compare({}, comparison, std::move(key));
}

IndexedColumn Column(const std::shared_ptr<arrow::DataType>& type,
                     const std::vector<std::string>& fragments) {
  arrow::ArrayVector arrays;
  for (const std::string& json : fragments) arrays.push_back(ArrayOf(type, json));
  return {MinMaxKind(), arrays};
}

TEST(MinMax, ServesEveryTest) {
  const auto x = Column(arrow::int32(), {"[5, 5, 9, 5, 9, 13]", "[-3, null, -3]", "[null]", "[]"});
  EXPECT_THAT(x.Read(Is(kEqual, Int(15))), IsEmpty());
  EXPECT_THAT(x.Read(Is(kEqual, Int(0))), IsEmpty());
  EXPECT_THAT(x.Read(Is(kLess, Int(5))), ElementsAre(1));
  EXPECT_THAT(x.Read(Is(kLessEqual, Int(5))), ElementsAre(0, 1));
  EXPECT_THAT(x.Read(Is(kGreater, Int(13))), IsEmpty());
  EXPECT_THAT(x.Read(Is(kGreaterEqual, Int(13))), ElementsAre(0));
  EXPECT_THAT(x.Read(Predicate::In({}, {Int(-4), Int(4), Int(14)})), IsEmpty());
  EXPECT_THAT(x.Read(Predicate::In({}, {Int(-4), Int(13), Int(14)})), ElementsAre(0));
  EXPECT_THAT(x.Read(Predicate::Not(Predicate::In({}, {Int(-3), Int(5), Int(13)}))),
              ElementsAre(0));
  EXPECT_THAT(x.Read(Predicate::IsNull({})), ElementsAre(1, 2));
  EXPECT_THAT(x.Read(Predicate::Not(Predicate::IsNull({}))), ElementsAre(0, 1));
}

TEST(MinMax, SeesEveryRowOfALongSlice) {
  arrow::Int64Builder builder;
  for (int i = 0; i < 2000; ++i) Must(i == 700 ? builder.AppendNull() : builder.Append(i));
  const IndexedColumn x(MinMaxKind(), {Must(builder.Finish())->Slice(3, 1500)});
  EXPECT_THAT(x.Read(Predicate::In({}, {Int(2), Int(1503)})), IsEmpty());
  for (const Predicate& present :
       {Is(kEqual, Int(3)), Is(kEqual, Int(1502)), Predicate::IsNull({})}) {
    EXPECT_THAT(x.Read(present), ElementsAre(0));
  }
}

TEST(MinMax, PutsNaNAboveInfinity) {
  const auto x = Column(arrow::float64(), {"[4.5, NaN, null]", "[NaN, 2, 6]", "[4.5]"});
  EXPECT_THAT(x.Read(Is(kGreater, WordKey(FloatWord(INFINITY)))), ElementsAre(0, 1));
  EXPECT_THAT(x.Read(Is(kNotEqual, WordKey(FloatWord(4.5)))), ElementsAre(0, 1));
  EXPECT_THAT(x.Read(Is(kLess, WordKey(FloatWord(3)))), ElementsAre(1));
}

TEST(MinMax, OrdersWideKeys) {
  const auto type = arrow::decimal128(20, 2);
  const auto x = Column(type, {R"(["3.50", "-7.25", "1.00"])", R"(["0.00", "9.00"])"});
  EXPECT_THAT(x.Read(Is(kLess, *CountKey(0, *KeyTypeOf(*type)))), ElementsAre(0));
  EXPECT_THAT(x.Read(Is(kGreater, *CountKey(350, *KeyTypeOf(*type)))), ElementsAre(1));
}

TEST(MinMax, OrdersText) {
  const auto x =
      Column(arrow::utf8(), {R"(["kü", "kw", "m"])", R"(["", "b"])", R"(["err-3", "err-8"])"});
  EXPECT_THAT(x.Read(Is(kEqual, "kw")), ElementsAre(0));
  EXPECT_THAT(x.Read(Is(kEqual, "")), ElementsAre(1));
  EXPECT_THAT(x.Read(Predicate::StartsWith({}, "err")), ElementsAre(2));
  EXPECT_THAT(x.Reason(Predicate::Contains({}, "err", false)), testing::HasSubstr("substrings"));
}

TEST(MinMax, CutsLongBoundsAfterWhatTheyShare) {
  const auto path = [](char c) { return Key(200, '/') + c + Key(5000, 'x'); };
  const IndexedColumn x(MinMaxKind(),
                        {TextArray({path('a'), path('b')}), TextArray({path('c'), path('d')})});
  EXPECT_THAT(x.Read(Is(kEqual, path('b'))), ElementsAre(0));
  EXPECT_THAT(x.Read(Is(kEqual, path('c'))), ElementsAre(1));
  EXPECT_LT(x.index().size_bytes(), 1500);
}

TEST(MinMax, RoundsACutMaximumUp) {
  for (const Key& value : {Key(2000, 'a'), Key(2000, '\xFF'), 'a' + Key(2000, '\xFF')}) {
    const IndexedColumn x(MinMaxKind(), {TextArray({value})});
    EXPECT_THAT(x.Read(Is(kEqual, value)), ElementsAre(0));
    EXPECT_THAT(x.Read(Is(kNotEqual, value.substr(0, 1024))), ElementsAre(0));
  }
}

}  // namespace
}  // namespace hayfork
