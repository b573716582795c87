#include "duckdb/errors.h"

#include <memory>
#include <new>
#include <string_view>

#include <duckdb_v2.h>

#include "duckdb/duck_database.h"

namespace hayfork {
namespace {

struct BindErrorDetail final : arrow::StatusDetail {
  const char* type_id() const override { return "hayfork.bind"; }
  std::string ToString() const override { return "a query could not be bound"; }
};

}  // namespace

arrow::Status StatusOfException(const std::exception& error) {
  if (dynamic_cast<const duck::InterruptException*>(&error) != nullptr) return Cancelled();
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return arrow::Status::OutOfMemory("out of memory");
  const auto* own = dynamic_cast<const duck::Exception*>(&error);
  const int code = own != nullptr ? own->GetCode() : 0;
  // DuckDB advises a setting that Hayfork lacks.
  const std::string_view whole = error.what();
  std::string message(whole.substr(0, whole.find(" Use \"SET max_expression_depth")));
  if (code == DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY)
    return {arrow::StatusCode::OutOfMemory, message};
  return {arrow::StatusCode::Invalid, std::move(message),
          code == DUCKDB_V2_ERROR_QUERY_BINDER ? std::make_shared<BindErrorDetail>() : nullptr};
}

void OrThrow(const arrow::Status& status) {
  if (status.ok()) return;
  const std::string& message = status.message();
  if (status.IsOutOfMemory())
    throw duck::Exception(DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY, message, message);
  throw duck::InvalidInputException(message, message);
}

bool IsBindError(const arrow::Status& status) {
  return dynamic_cast<const BindErrorDetail*>(status.detail().get()) != nullptr;
}

}  // namespace hayfork
