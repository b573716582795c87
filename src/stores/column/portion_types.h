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

/// Converts an array of a stored type to the form in which a portion holds it.
arrow::Result<std::shared_ptr<arrow::ArrayData>> ToPortionForm(
    const std::shared_ptr<arrow::ArrayData>& data);

/// Converts an array that was read from a portion back to the type `stored`. Text may come back as
/// a dictionary.
arrow::Result<std::shared_ptr<arrow::ArrayData>> FromPortionForm(
    const std::shared_ptr<arrow::ArrayData>& data, const std::shared_ptr<arrow::DataType>& stored);

}  // namespace hayfork
