#include "core/base/error.h"
#include "hayfork/database.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

TEST(DuckErrorsTest, AnErrorKeepsItsKindWhateverItsTextSays) {
  Database database = Must(Database::Open());
  Session session = database.Connect();
  const auto kind_of = [&](const char* sql) { return KindOfError(session.Sql(sql).status()); };
  EXPECT_EQ(kind_of("SELECT nothing FROM range(1)"), ErrorKind::kBinder);
  EXPECT_EQ(kind_of("SELECT 1 +"), ErrorKind::kParser);
  EXPECT_EQ(kind_of("SELECT nothing(1)"), ErrorKind::kCatalog);
  EXPECT_EQ(kind_of("SELECT 'x'::INT"), ErrorKind::kConversion);
  EXPECT_EQ(kind_of("SELECT 127::TINYINT + 1::TINYINT"), ErrorKind::kOutOfRange);
  const arrow::Status worded =
      session.Sql("SELECT error('Binder Error: Out of Memory Error: ')").status();
  EXPECT_TRUE(worded.IsInvalid());
  EXPECT_EQ(KindOfError(worded), ErrorKind::kInvalidInput);

  Must(session.Sql("SET memory_limit = '20MB'"));
  const auto greedy =
      session.Sql("SELECT length(string_agg(repeat('x', 1000) || i)) FROM range(1000000) r(i)");
  EXPECT_TRUE(greedy.status().IsOutOfMemory()) << greedy.status();
}

}  // namespace
}  // namespace hayfork
