// Checks that the planners go by a kind's abilities, with two kinds that Hayfork does not have.

#include "core/index/kind.h"
#include "core/scan/key_fetch.h"
#include "core/scan/prune.h"
#include "engine/key_lookup.h"
#include "sql/lane/lookup_plan.h"
#include "sql/lane/plain_lookup.h"
#include "stores/memory/memory_table.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

/// Answers by reading its column. Probe names the rows that contain a needle, and FindKeys names
/// those whose first letter is that of a key, as a very weak hash would.
class ToyIndex final : public Index {
 public:
  explicit ToyIndex(FragmentList rows) : rows_(std::move(rows)) {}

  static arrow::Result<std::shared_ptr<const Index>> Build(const IndexInput& input) {
    return std::make_shared<const ToyIndex>(input.fragments);
  }

  arrow::Result<ProbeResult> Probe(Conjunction conditions, const ProbeLimits&) const override {
    const Condition& first = *conditions.front();
    if (first.test != Condition::kContains) return ProbeResult::Declined("it serves only words");
    return ProbeResult{
        Where([&](std::string_view text) { return text.find(first.needle) != text.npos; })};
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits&,
                               KeyHits* hits) const override {
    hits->unchecked = Where([&](std::string_view text) {
      return std::ranges::any_of(parts, [&](std::string_view key) { return key[0] == text[0]; });
    });
    return true;
  }

  IndexParameters parameters() const override { return {}; }
  int64_t size_bytes() const override { return 0; }

 private:
  RowSet Where(const std::function<bool(std::string_view)>& holds) const {
    RowSet found;
    for (RowId row = 0; row < rows_.num_rows(); ++row) {
      const RowRef at = rows_.Locate(row);
      if (holds(at.fragment->column(0).Bytes(at.offset))) found.Add({row, row + 1});
    }
    return found;
  }

  FragmentList rows_;
};

class IndexAbilitiesTest : public testing::Test {
 protected:
  /// Makes a table with an index of `kind` on its column "word". Row 4 is deleted.
  TablePtr TableWith(const IndexKind& kind) const {
    TableDefinition definition = Must(DefineTable(rows_->schema()->fields(), {}, {}));
    definition.indexes.push_back(std::make_shared<const IndexDefinition>(
        Must(DefineIndex("toy", kind, *definition.schema, {FieldRef{0}}, false, {}))));
    const WritableTablePtr empty = Must(MakeMemoryTable(std::move(definition)));
    return Must(Must(empty->Apply({.append = {rows_}}))->Apply({.erase = {4}}));
  }

  const std::shared_ptr<arrow::RecordBatch> rows_ = BatchOf(
      {{"word", ArrayOf(arrow::utf8(), R"(["hay", "fork", "hat", "hayfork", "hay", "hay"])")},
       {"other", ArrayOf(arrow::utf8(), R"(["0", "1", "2", "3", "4", "5"])")}});
  const IndexKind words_{.name = "words",
                         .granularity = Granularity::kRows,
                         .serves = {Condition::kContains},
                         .accepts = AcceptedKeys::kText,
                         .build = ToyIndex::Build};
  const IndexKind initials_{.name = "initials",
                            .granularity = Granularity::kRows,
                            .serves = {Condition::kIn},
                            .finds_keys = true,
                            .build = ToyIndex::Build};
};

TEST_F(IndexAbilitiesTest, AKindMayAnswerInRowsWithoutFindingKeys) {
  const TablePtr table = TableWith(words_);
  const ScanPlan plan = Must(Prune(table, {Predicate::Contains({}, "hay", false)}, {}, nullptr));
  EXPECT_EQ(plan.rows, RowSet::Of({0, 3, 5}));

  const auto plain = ParsePlainLookup("SELECT * FROM t WHERE word = ? ");
  const auto query = plain.value_or(PlainLookup()).For(*table->definition());
  ASSERT_TRUE(query);
  const auto lookup =
      Must(PlanLookup(query.value_or(LookupQuery()), {{"t", table->definition()}}, "UTC"));
  EXPECT_THAT(lookup->first_step().probes, testing::IsEmpty());
  EXPECT_THAT(ErrorOf(LookUpKeys(*table, {.keys = {rows_->column(0)}}, "UTC")),
              testing::HasSubstr("a lookup needs a hash index"));
}

TEST_F(IndexAbilitiesTest, UniquenessAndSeveralFieldsAreSeparateAbilities) {
  const auto error = [&](const IndexKind& kind, const std::vector<FieldRef>& fields, bool unique) {
    return ErrorOf(DefineIndex("", kind, *rows_->schema(), fields, unique, {}));
  };
  const std::vector both = {FieldRef{0}, FieldRef{1}};
  const IndexKind sorted{.name = "sorted", .granularity = Granularity::kRows, .spans_fields = true};
  EXPECT_EQ(error(sorted, both, false), "no error");
  EXPECT_EQ(error(sorted, both, true), "sorted cannot be unique; use hash");
  EXPECT_EQ(error(initials_, {FieldRef{0}}, true), "no error");
  EXPECT_EQ(error(initials_, both, false), "initials covers one column; add an index for each");
}

TEST_F(IndexAbilitiesTest, RowsThatAnIndexLeavesUncheckedAreCompared) {
  const TablePtr table = TableWith(initials_);
  const auto keys = ArrayOf(arrow::utf8(), R"(["hay", "hoe", null, "fork", "hay"])");
  const KeyedRows found = Must(LookUpKeys(*table, {.keys = {keys}, .columns = {"other"}}, "UTC"));
  EXPECT_THAT(found.keys, testing::ElementsAre(0, 0, 3, 4, 4));
  EXPECT_TRUE(found.rows->column(0)->Equals(
      arrow::ChunkedArray(ArrayOf(arrow::utf8(), R"(["0", "5", "1", "0", "5"])"))));

  const std::vector<std::string_view> hay = {"hay"};
  KeyCandidates candidates;
  EXPECT_TRUE(Must(FindKeyCandidates(*table, table->indexes()[0], hay, {}, &candidates)));
  EXPECT_FALSE(candidates.exact);
  EXPECT_FALSE(
      Must(FindKeyCandidates(*table, table->indexes()[0], hay, {.max_rows = 3}, &candidates)));
  EXPECT_THAT(candidates.rows, testing::ElementsAre(0, 2, 3, 5));
}

}  // namespace
}  // namespace hayfork
