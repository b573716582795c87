#include "duckdb/errors.h"

#include <algorithm>
#include <new>
#include <string_view>

#include <duckdb_v2.h>

namespace hayfork {
namespace {

struct KindCode {
  ErrorKind kind;
  int code;
};

constexpr KindCode kKindCodes[] = {
    {ErrorKind::kParser, DUCKDB_V2_ERROR_QUERY_PARSER},
    {ErrorKind::kCatalog, DUCKDB_V2_ERROR_DATABASE_CATALOG},
    {ErrorKind::kBinder, DUCKDB_V2_ERROR_QUERY_BINDER},
    {ErrorKind::kConversion, DUCKDB_V2_ERROR_TYPE_CONVERSION},
    {ErrorKind::kOutOfRange, DUCKDB_V2_ERROR_INPUT_OUT_OF_RANGE},
    {ErrorKind::kOutOfRange, DUCKDB_V2_ERROR_TYPE_DIVIDE_BY_ZERO},
    {ErrorKind::kInvalidInput, DUCKDB_V2_ERROR_INPUT_INVALID},
    {ErrorKind::kIo, DUCKDB_V2_ERROR_IO_GENERAL},
    {ErrorKind::kNotImplemented, DUCKDB_V2_ERROR_QUERY_NOT_IMPLEMENTED},
    {ErrorKind::kInternal, DUCKDB_V2_ERROR_RUNTIME_INTERNAL},
};

}  // namespace

arrow::Status StatusOfException(const std::exception& error) {
  if (dynamic_cast<const duck::InterruptException*>(&error) != nullptr) return Cancelled();
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return OutOfMemory();
  const auto* own = dynamic_cast<const duck::Exception*>(&error);
  const int code = own != nullptr ? own->GetCode() : 0;
  // DuckDB advises a setting that Hayfork lacks.
  const std::string_view whole = error.what();
  std::string message(whole.substr(0, whole.find(" Use \"SET max_expression_depth")));
  if (code == DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY)
    return {arrow::StatusCode::OutOfMemory, message};
  const auto* known = std::ranges::find(kKindCodes, code, &KindCode::code);
  return ErrorOfKind(known != std::end(kKindCodes) ? known->kind : ErrorKind::kOther,
                     std::move(message));
}

void OrThrow(const arrow::Status& status) {
  if (status.ok()) return;
  const std::string& message = status.message();
  if (status.IsOutOfMemory())
    throw duck::Exception(DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY, message, message);
  // The error of a query within the callback keeps its kind, unless it is about that query's text.
  const ErrorKind kind = status.IsIOError() ? ErrorKind::kIo : KindOfError(status);
  const auto* known = std::ranges::find(kKindCodes, kind, &KindCode::kind);
  const bool is_about_text =
      kind == ErrorKind::kParser || kind == ErrorKind::kCatalog || kind == ErrorKind::kBinder;
  if (known != std::end(kKindCodes) && !is_about_text)
    throw duck::Exception(known->code, message, message);
  throw duck::InvalidInputException(message, message);
}

}  // namespace hayfork
