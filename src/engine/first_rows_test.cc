// Tests the search for first rows and the ordered walk against a sort of all the rows.

#include "core/scan/first_rows.h"

#include <array>
#include <random>

#include <arrow/api.h>

#include "core/index/kind.h"
#include "core/scan/ordered_rows.h"
#include "core/scan/table_scan.h"
#include "stores/memory/memory_table.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

using NumberRow = std::array<std::optional<int64_t>, 3>;
using NumberRows = std::vector<NumberRow>;

Key NumberKey(int64_t value) { return WordKey(SignedWord(value)); }

std::shared_ptr<arrow::RecordBatch> BatchOfNumbers(std::span<const NumberRow> rows) {
  const auto column = [&](size_t i) {
    arrow::Int64Builder values;
    for (const NumberRow& row : rows) Must(values.AppendOrNull(row[i]));
    return Must(values.Finish());
  };
  return BatchOf({{"a", column(0)}, {"b", column(1)}, {"c", column(2)}});
}

/// Makes a table with sorted indexes on (a, b, c) and (c), in writes that get smaller and smaller.
TablePtr SortedTable(std::span<const NumberRow> rows, std::vector<RowId> erased = {}) {
  TableDefinition definition = Must(DefineTable(BatchOfNumbers({})->schema()->fields(), {}, {}));
  for (const auto& fields : std::vector<std::vector<FieldRef>>{{{0}, {1}, {2}}, {{2}}}) {
    definition.indexes.push_back(std::make_shared<const IndexDefinition>(
        Must(DefineIndex(std::to_string(fields.size()), *Must(FindIndexKind("sorted")),
                         *definition.schema, fields, false, {}))));
  }
  WritableTablePtr table = Must(MakeMemoryTable(std::move(definition)));
  while (!rows.empty()) {
    const size_t count = rows.size() - rows.size() / 6;
    table = Must(table->Apply({.append = {BatchOfNumbers(rows.first(count))}}));
    rows = rows.subspan(count);
  }
  return Must(table->Apply({.erase = std::move(erased)}));
}

/// Scans as a query would, and returns the rows that it read and that pass.
NumberRows ScanFirst(const TablePtr& table, const Predicate& predicate,
                     const std::function<bool(const NumberRow&)>& passes,
                     const std::vector<std::shared_ptr<FirstRows>>& wanted, int64_t* rows_read) {
  const auto scan = Must(Scan(Must(Prune(table, {predicate}, {}, nullptr)), {0, 1, 2}, nullptr,
                              {.first_rows = wanted}));
  NumberRows found;
  TableScan::Position position;
  while (const auto scanned = Must(scan->Next(&position))) {
    const size_t before = found.size();
    for (const auto& batch : scanned->batches) {
      for (int64_t i = 0; i < batch->num_rows(); ++i) {
        NumberRow row;
        for (int k = 0; k < 3; ++k) row[k] = static_cast<arrow::Int64Array&>(*batch->column(k))[i];
        if (passes(row)) found.push_back(row);
      }
    }
    const auto passed = BatchOfNumbers(std::span(found).subspan(before));
    for (const auto& first : wanted) {
      std::vector<int> keys;
      for (const SortKey& key : first->order()) keys.push_back(key.field.column);
      first->Observe(*Must(passed->SelectColumns(keys)));
    }
  }
  *rows_read = scan->stats().rows_read;
  return found;
}

/// Returns the first `count` rows in this order, as numbers that sort ascending.
std::vector<std::vector<int64_t>> FirstKeys(const NumberRows& rows, std::span<const SortKey> order,
                                            size_t count) {
  std::vector<std::vector<int64_t>> keys;
  for (const NumberRow& row : rows) {
    std::vector<int64_t>& own = keys.emplace_back();
    for (const SortKey& key : order) {
      const std::optional<int64_t> value = row[key.field.column];
      own.push_back(value ? *value * (key.descending ? -1 : 1)
                          : (key.nulls_first ? INT64_MIN : INT64_MAX));
    }
  }
  std::ranges::sort(keys);
  keys.resize(std::min(count, keys.size()));
  return keys;
}

bool AnyNumberRow(const NumberRow&) { return true; }

/// `(a, b) < (x, y)`, as it arrives.
Predicate BeforePage(int64_t x, int64_t y) {
  using enum Comparison;
  const auto a = [&](Comparison test) { return Predicate::Compare({0}, test, NumberKey(x)); };
  return Predicate::And(
      {a(kLessEqual),
       Predicate::Or(
           {a(kLess), Predicate::And({a(kEqual), Predicate::Compare({1}, kLess, NumberKey(y))})})});
}

/// a has ten values, b is unique, and c is unique and in no order.
NumberRows PagedRows() {
  NumberRows rows;
  for (int64_t i = 0; i < 20'000; ++i) rows.push_back({i % 10, i, i * 7919 % 20'000});
  return rows;
}

TEST(FirstRows, AgreeWithASortInEveryOrder) {
  std::mt19937 random(17);
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  NumberRows rows(200);
  for (NumberRow& row : rows) {
    for (auto& value : row) value = below(6) == 0 ? std::nullopt : std::optional(below(5) - 2);
  }
  const TablePtr table = SortedTable(rows, {0, 1, 2, 3, 4});
  rows.erase(rows.begin(), rows.begin() + 5);
  for (int round = 0; round < 600; ++round) {
    const int64_t x = below(5) - 2;
    const int64_t y = below(5) - 2;
    const std::pair<Predicate, std::function<bool(const NumberRow&)>> filters[] = {
        {Predicate::True(), AnyNumberRow},
        {Predicate::True(), [&](auto& row) { return row[2] == y; }},
        {Predicate::In({0}, {NumberKey(x)}), [&](auto& row) { return row[0] == x; }},
        {Predicate::IsNull({0}), [&](auto& row) { return !row[0]; }},
        {Predicate::Or({BeforePage(x, y), Predicate::IsNull({0})}), [&](auto& row) {
           return !row[0] || row[0] < x || (row[0] == x && row[1] && row[1] < y);
         }}};
    const auto& [predicate, passes] = filters[below(5)];
    std::vector<SortKey> order;
    const bool descending = below(2) == 0;
    for (int column = below(3) == 0 ? 1 : 0; column < 3; ++column) {
      order.push_back({{column}, descending != (below(5) == 0), below(2) == 0});
    }
    const std::vector known(order.begin(), order.begin() + 1 + below(std::ssize(order)));
    const int64_t count = 1 + below(30);
    int64_t read = 0;
    const NumberRows found =
        ScanFirst(table, predicate, passes,
                  {std::make_shared<FirstRows>(count, known, known.size() < order.size())}, &read);
    NumberRows all;
    std::ranges::copy_if(rows, std::back_inserter(all), passes);
    ASSERT_EQ(FirstKeys(found, order, count), FirstKeys(all, order, count)) << round;
  }
}

TEST(FirstRows, ReadOnlyWhatTheyNeed) {
  const TablePtr table = SortedTable(PagedRows());
  const auto first = [](int64_t count, std::vector<SortKey> order) {
    return std::make_shared<FirstRows>(count, std::move(order), false);
  };
  int64_t read = 0;
  const std::vector<SortKey> newest = {{{0}, true}, {{1}, true}};
  NumberRows found =
      ScanFirst(table, BeforePage(7, 9007), AnyNumberRow, {first(20, newest)}, &read);
  EXPECT_EQ(read, 20);
  EXPECT_EQ(FirstKeys(found, newest, 1).front(), (std::vector<int64_t>{-7, -8997}));

  ScanFirst(table, Predicate::In({0}, {NumberKey(3)}), AnyNumberRow, {first(20, {{{1}, true}})},
            &read);
  EXPECT_EQ(read, 20);

  // The least of c is also the first row of the other index, and is read once.
  found = ScanFirst(table, Predicate::True(), AnyNumberRow,
                    {first(1, {{{2}}}), first(1, {{{2}, true}}), first(1, {{{0}}, {{1}}})}, &read);
  EXPECT_EQ(read, 2);
  EXPECT_THAT(found, testing::UnorderedElementsAre(NumberRow{0, 0, 0}, NumberRow{1, 2321, 19'999}));

  // The second scan has nothing that beats the rows of the first.
  const auto shared = first(5, {{{2}}});
  ScanFirst(table, Predicate::True(), AnyNumberRow, {shared}, &read);
  const std::vector<FieldRef> other = {{0}};
  ScanFirst(table, Predicate::In({0}, {NumberKey(8)}), AnyNumberRow, {shared->WithFields(other)},
            &read);
  EXPECT_EQ(read, 0);

  // A filter that the index knows nothing of makes the walk give way to one scan.
  found = ScanFirst(
      table, Predicate::True(), [](auto& row) { return row[2] >= 19'998; }, {first(5, {{{2}}})},
      &read);
  EXPECT_EQ(found.size(), 2);
  EXPECT_EQ(read, 20'000);
}

TEST(OrderedRows, WalkLiveRowsBetweenBounds) {
  NumberRows rows = PagedRows();
  rows.push_back({3, std::nullopt, 0});
  const TablePtr table = SortedTable(rows, {13});
  EXPECT_NEAR(*table->indexes()[1].index->distinct_keys(), 20'000, 1);
  const auto walk = [&](const OrderedRange& range) {
    OrderedRows ordered(*table, table->indexes()[0], range, nullptr);
    std::vector<RowId> found;
    EXPECT_TRUE(Must(ordered.Next(1, &found)) && Must(ordered.Next(3, &found)));
    return found;
  };
  const Key three = NumberKey(3);
  const Key id = NumberKey(33);
  const std::array<std::string_view, 2> both = {three, id};
  const auto a = std::span(both).first(1);
  const auto b = std::span(both).last(1);
  using testing::ElementsAre;
  EXPECT_THAT(walk({.upper = {both, false}, .descending = true}),
              ElementsAre(23, 3, 19'992, 19'982));
  EXPECT_THAT(walk({.lower = {both}}), ElementsAre(33, 43, 53, 63));
  EXPECT_THAT(walk({.lower = {a, false}}), ElementsAre(4, 14, 24, 34));
  EXPECT_THAT(walk({.equal = a, .upper = {b}}), ElementsAre(3, 23, 33));
  EXPECT_THAT(walk({.equal = a, .descending = true}), ElementsAre(19'993, 19'983, 19'973, 19'963));
  EXPECT_THAT(walk({.equal = a, .nulls = OrderedRange::kFirst}), ElementsAre(20'000, 3, 23, 33));
}

}  // namespace
}  // namespace hayfork
