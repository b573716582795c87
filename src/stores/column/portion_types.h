// Parquet lacks a few of SQL's types. In a portion each takes the nearest form that loses nothing:
//
//   INTERVAL                  struct<months, days, nanoseconds>
//   TIMESTAMP_S               a timestamp in milliseconds
//   an array of fixed size    a list
//   UNION                     struct<tag, each member>
//   HUGEINT, BIT, and so on   the bytes that Arrow keeps for it

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// `data` is of a stored type.
arrow::Result<std::shared_ptr<arrow::ArrayData>> ToPortionForm(
    const std::shared_ptr<arrow::ArrayData>& data);

/// `data` is as it was read from a portion. The result is of the type `stored`, or for text perhaps
/// a dictionary.
arrow::Result<std::shared_ptr<arrow::ArrayData>> FromPortionForm(
    const std::shared_ptr<arrow::ArrayData>& data, const std::shared_ptr<arrow::DataType>& stored);

}  // namespace hayfork
