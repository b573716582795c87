#include "duckdb/duck_database.h"
#include "hayfork/database.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

TEST(DuckErrorsTest, AnErrorKeepsItsKindWhateverItsTextSays) {
  Database database = Must(Database::Open());
  Session session = database.Connect();
  EXPECT_TRUE(IsBindError(session.Sql("SELECT nothing FROM range(1)").status()));
  const arrow::Status worded =
      session.Sql("SELECT error('Binder Error: Out of Memory Error: ')").status();
  EXPECT_TRUE(worded.IsInvalid());
  EXPECT_FALSE(IsBindError(worded));

  Must(session.Sql("SET memory_limit = '20MB'"));
  const auto greedy =
      session.Sql("SELECT length(string_agg(repeat('x', 1000) || i)) FROM range(1000000) r(i)");
  EXPECT_TRUE(greedy.status().IsOutOfMemory()) << greedy.status();
}

}  // namespace
}  // namespace hayfork
