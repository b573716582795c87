#include <fmt/format.h>

#include "core/snapshot/folder/file_store.h"
#include "support/arrow_data.h"
#include "support/temporary_folder.h"
#include "support/write_parquet.h"

namespace hayfork {
namespace {

TEST(RowNumberColumn, CountsEachFilesRowsAcrossItsRowGroups) {
  const TemporaryFolder folder;
  const auto batch = BatchOf({{"x", ArrayOf(arrow::int64(), "[1, 2, 3, 4, 5]")}});
  for (const char* name : {"/a.parquet", "/b.parquet"}) {
    Must(WriteParquet(*Must(arrow::Table::FromRecordBatches({batch})), folder.path() + name,
                      {.group_rows = 2}));
  }
  const auto store = std::make_shared<FileStore>();
  const auto context = store->NewContext({});
  const auto table =
      Must(store->Open({.paths = {folder.path()}, .with_row_number = true}, {}, *context));
  ASSERT_EQ(table->columns().Find(kFileRowNumberColumn), 1);

  RowSet rows({1, 4});
  rows.Add({5, 6});
  rows.Add({9, 10});
  const RowMatcher all(Predicate::True());
  const ScanRequest request{{1}, all, context.get()};
  std::vector<int64_t> numbers;
  const auto reader = table->Scan(rows, request);
  while (const auto step = Must(reader->Next())) {
    for (const auto& read : step->batches) {
      for (const auto number : static_cast<const arrow::Int64Array&>(*read->column(0)))
        numbers.push_back(number.value_or(-1));
    }
  }
  EXPECT_THAT(numbers, testing::ElementsAre(1, 2, 3, 0, 4));
}

}  // namespace
}  // namespace hayfork
