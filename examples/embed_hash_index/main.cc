// Finds the rows of an Arrow table by key, with the hash index alone.

#include <hayfork/hayfork.h>

#include <iostream>

#include <arrow/api.h>

namespace {

arrow::Result<std::shared_ptr<arrow::Table>> MakeOrders(int64_t rows) {
  arrow::Int64Builder ids;
  arrow::StringBuilder emails;
  for (int64_t i = 0; i < rows; ++i) {
    ARROW_RETURN_NOT_OK(ids.Append(i * 7));
    ARROW_RETURN_NOT_OK(emails.Append("user" + std::to_string(i) + "@example.com"));
  }
  arrow::ArrayVector columns(2);
  ARROW_RETURN_NOT_OK(ids.Finish(&columns[0]));
  ARROW_RETURN_NOT_OK(emails.Finish(&columns[1]));
  return arrow::Table::Make(arrow::schema({{"order_id", arrow::int64()}, {"email", arrow::utf8()}}),
                            columns);
}

arrow::Status Run() {
  ARROW_ASSIGN_OR_RAISE(const auto orders, MakeOrders(100'000));
  ARROW_ASSIGN_OR_RAISE(const auto index,
                        hayfork::HashIndex::Build(*orders, {"order_id"}, {.unique = true}));

  for (const int64_t key : {700, 701}) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<hayfork::RowLocation> at, index.Find(key));
    if (at) {
      ARROW_ASSIGN_OR_RAISE(const auto email, index.batch(*at)->column(1)->GetScalar(at->row));
      std::cout << key << ": " << email->ToString() << "\n";
    } else {
      std::cout << key << ": absent\n";
    }
  }

  hayfork::KeyMatches matches;
  ARROW_RETURN_NOT_OK(index.FindBatch({orders->column(0)->chunk(0)->Slice(0, 1000)}, &matches));
  std::cout << "a batch of 1000 keys found " << matches.rows.size() << " rows\n";
  return arrow::Status::OK();
}

}  // namespace

int main() {
  const arrow::Status status = Run();
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
