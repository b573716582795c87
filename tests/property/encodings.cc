#include "property/encodings.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>

namespace hayfork::property {
namespace {

enum class Dictionary {
  kNone,
  kOwn,     // each chunk has its own
  kShared,  // the whole column, so it holds NULLs, repeats and entries that a chunk does not use
};

arrow::Result<std::shared_ptr<arrow::Array>> DrawLayout(Random& random,
                                                        const arrow::ChunkedArray& column) {
  ARROW_ASSIGN_OR_RAISE(auto whole, arrow::Concatenate(column.chunks()));
  if (whole->type_id() == arrow::Type::STRING) {
    return arrow::compute::Cast(
        *whole, random.Pick({arrow::utf8(), arrow::large_utf8(), arrow::utf8_view()}));
  }
  if (whole->type_id() == arrow::Type::BINARY) {
    return arrow::compute::Cast(
        *whole, random.Pick({arrow::binary(), arrow::large_binary(), arrow::binary_view()}));
  }
  return whole;
}

arrow::Result<std::shared_ptr<arrow::Array>> Cut(const std::shared_ptr<arrow::Array>& whole,
                                                 int begin, int end, Dictionary dictionary) {
  std::shared_ptr<arrow::Array> slice = whole->Slice(begin, end - begin);
  if (dictionary == Dictionary::kNone) return slice;
  if (dictionary == Dictionary::kOwn) {
    ARROW_ASSIGN_OR_RAISE(arrow::Datum encoded, arrow::compute::DictionaryEncode(slice));
    return encoded.make_array();
  }
  arrow::UInt16Builder builder;
  for (int row = 0; row < end; ++row) ARROW_RETURN_NOT_OK(builder.Append(row));
  ARROW_ASSIGN_OR_RAISE(auto codes, builder.Finish());
  return arrow::DictionaryArray::FromArrays(codes->Slice(begin), whole);
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Table>> Reencode(Random& random, const arrow::Table& table) {
  const int rows = static_cast<int>(table.num_rows());
  arrow::FieldVector fields;
  arrow::ChunkedArrayVector columns;
  for (int i = 0; i < table.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(auto whole, DrawLayout(random, *table.column(i)));
    const arrow::Type::type id = whole->type_id();
    Dictionary dictionary = Dictionary::kNone;
    if (id != arrow::Type::EXTENSION && random.Percent(40)) {
      // Arrow's encoder takes -0.0 for 0.0.
      const bool exact = arrow::is_integer(id) || arrow::is_base_binary_like(id);
      dictionary = exact && random.Percent(60) ? Dictionary::kOwn : Dictionary::kShared;
    }
    arrow::ArrayVector chunks;
    for (int begin = 0; begin < rows;) {
      const int end = random.Between(begin, rows);
      ARROW_ASSIGN_OR_RAISE(chunks.emplace_back(), Cut(whole, begin, end, dictionary));
      begin = end;
    }
    fields.push_back(arrow::field(table.field(i)->name(), chunks[0]->type()));
    columns.push_back(std::make_shared<arrow::ChunkedArray>(chunks));
  }
  return arrow::Table::Make(arrow::schema(fields), columns);
}

}  // namespace hayfork::property
