// Decodes a column without nesting straight into Arrow's buffers. Nulls are left out until the end,
// and dictionary indices are gathered up and looked up together.

#include <algorithm>
#include <optional>

#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "core/parquet/column_decoder.h"
#include "core/parquet/dictionary.h"
#include "core/parquet/leaf_cursor.h"
#include "core/parquet/read_rows.h"
#include "core/parquet/rle_reader.h"

namespace hayfork::pq {
namespace {

/// DuckDB keeps a dictionary of up to its vector size encoded.
constexpr int64_t kMaxKeptDictionary = 2048;
/// Definition levels of up to this size are counted when their page is opened. One run fits in it.
constexpr uint32_t kMaxCountedLevelBytes = 8;

bool IsBareText(const ColumnPlan& column) {
  return column.flat->is_text && column.type->id() != arrow::Type::EXTENSION;
}

/// The result of one Read, while it is built.
struct FlatOutput {
  FlatOutput(int64_t rows, int width, int64_t max_bytes) : rows(rows), values(width, max_bytes) {}

  /// Returns the validity bitmap, which starts with every bit set.
  arrow::Result<uint8_t*> Validity() {
    if (!validity) {
      ARROW_ASSIGN_OR_RAISE(validity, arrow::AllocateBitmap(rows));
      std::memset(validity->mutable_data(), 0xFF, validity->size());
    }
    return validity->mutable_data();
  }

  std::span<const uint32_t> pending() const {
    return {reinterpret_cast<const uint32_t*>(indices.data.data()),
            static_cast<size_t>(indices.data.length() / 4)};
  }

  const int64_t rows;
  int64_t rows_done = 0;
  std::shared_ptr<arrow::Buffer> validity;
  Values values;
  /// The dictionary indices of the values that follow `values`, which are yet to be looked up.
  Values indices{4, INT32_MAX};
  bool only_indices = true;
};

/// The cursor in a page for which PageMap::IsSimple holds.
struct SimplePage {
  SimplePage(ChunkReader& chunk, const PageMap& page) : bytes(chunk, page), row(page.first_row) {}

  PageBytes bytes;
  int64_t row;
  /// Absent where there are no nulls.
  std::optional<RleReader> levels;
  int64_t values_begin = 0;
  /// How many values before `row` are not null.
  int64_t value = 0;
  std::optional<PlainReader> plain;
  std::optional<RleReader> indices;
  int64_t indices_done = 0;
};

class FlatDecoder : public ColumnDecoder {
 public:
  FlatDecoder(const ColumnPlan& column, ChunkReader& chunk, const ReadOptions& forms)
      : type_(column.type),
        flat_(*column.flat),
        chunk_(chunk),
        keeps_dictionary_(forms.dictionaries && IsBareText(column)) {
    if (keeps_dictionary_ || (forms.plain_text && IsBareText(column))) {
      type_ = arrow::utf8();
      flat_.conversion = FlatType::kSameBytes;
    }
    if (forms.short_decimals && flat_.conversion == FlatType::kIntegerDecimal) {
      const auto& wide = static_cast<const arrow::DecimalType&>(*type_);
      auto narrowest = arrow::smallest_decimal(wide.precision(), wide.scale());
      if (narrowest->byte_width() != flat_.width) return;
      type_ = std::move(narrowest);
      flat_.conversion = FlatType::kSameBytes;
    }
  }

  arrow::Result<std::shared_ptr<arrow::ArrayData>> Read(std::span<const RowRange> rows,
                                                        int64_t count, int64_t max_bytes) override {
    FlatOutput out(count, flat_.width, max_bytes);
    while (!rows.empty()) {
      RowRange range = rows.front();
      rows = rows.subspan(1);
      while (range.size() > 0) {
        if (page_ == nullptr || range.begin >= page_->end_row()) {
          ARROW_RETURN_NOT_OK(OpenPage(range.begin));
        }
        const RowRange part{range.begin, std::min(range.end, page_->end_row())};
        ARROW_RETURN_NOT_OK(simple_ ? ReadSimple(part, &out) : ReadThroughArrow(part, &out));
        out.rows_done += part.size();
        range.begin = part.end;
      }
      if (simple_ && simple_->indices && !simple_->levels) {
        ARROW_RETURN_NOT_OK(ReadScatteredIndices(&rows, &out));
      }
    }
    if (keeps_dictionary_ && out.only_indices && dictionary_ && dictionary_->size() > 0 &&
        dictionary_->size() <= kMaxKeptDictionary) {
      ARROW_ASSIGN_OR_RAISE(auto entries, dictionary_->AsText(out.pending()));
      if (entries) return FinishEncoded(std::move(entries), &out);
    }
    ARROW_RETURN_NOT_OK(LookUpPending(&out));
    return out.values.Finish(flat_, type_, count, std::move(out.validity));
  }

 private:
  arrow::Status OpenPage(int64_t row) {
    simple_.reset();
    ARROW_ASSIGN_OR_RAISE(const int64_t index, chunk_.FindPage(row));
    ARROW_ASSIGN_OR_RAISE(page_, chunk_.Page(index));
    if (!page_->IsSimple(flat_.nullable)) return arrow::Status::OK();
    if (page_->needs_dictionary() && !dictionary_) {
      if (chunk_.dictionary() == nullptr) return Invalid("its dictionary is missing");
      dictionary_.emplace(chunk_, *chunk_.dictionary(), flat_);
    }
    SimplePage& page = simple_.emplace(chunk_, *page_);
    if (!page_->blocks.empty() && page_->nulls == 0) {
      page.values_begin = page_->values_begin;
      return arrow::Status::OK();
    }
    // The definition levels come before the values. In a kDataV1 page, they start with their size.
    int64_t begin = page_->repetition_bytes;
    uint32_t size = page_->definition_bytes;
    if (page_->kind == PageMap::kDataV1 && flat_.nullable) {
      begin = sizeof(size);
      ARROW_RETURN_NOT_OK(page.bytes.CopyTo(0, begin, reinterpret_cast<uint8_t*>(&size)));
    }
    page.values_begin = begin + size;
    if (flat_.nullable) {
      ARROW_ASSIGN_OR_RAISE(const Bytes bytes, page.bytes.Contiguous(begin, size));
      const bool has_no_nulls =
          size <= kMaxCountedLevelBytes &&
          RleReader(bytes, 1).ReadBits(page_->values, nullptr, 0) == page_->values;
      if (!has_no_nulls) page.levels.emplace(bytes, 1);
    }
    return arrow::Status::OK();
  }

  arrow::Status ReadSimple(RowRange rows, FlatOutput* out) {
    SimplePage& page = *simple_;
    int64_t skipped = rows.begin - page.row;
    int64_t count = rows.size();
    if (page.levels) {
      ARROW_ASSIGN_OR_RAISE(uint8_t* validity, out->Validity());
      skipped = page.levels->ReadBits(skipped, nullptr, 0);
      count = page.levels->ReadBits(count, validity, out->rows_done);
      if (skipped < 0 || count < 0) return Invalid("a page's definition levels are damaged");
    }
    const int64_t first = page.value + skipped;
    page.row = rows.end;
    page.value = first + count;
    if (count == 0) return arrow::Status::OK();
    if (page_->needs_dictionary()) return ReadIndices(first, count, out);
    ARROW_RETURN_NOT_OK(LookUpPending(out));
    if (!page.plain) page.plain.emplace(page.bytes, page.values_begin);
    return page.plain->Read(first, count, &out->values);
  }

  arrow::Status ReadIndices(int64_t first, int64_t count, FlatOutput* out) {
    SimplePage& page = *simple_;
    if (!page.indices) {
      ARROW_ASSIGN_OR_RAISE(
          const Bytes bytes,
          page.bytes.Contiguous(page.values_begin, page_->size - page.values_begin));
      if (bytes.empty() || bytes[0] > 32) return Invalid("a page's dictionary indices are damaged");
      page.indices.emplace(bytes.subspan(1), bytes[0]);
    }
    arrow::BufferBuilder& indices = out->indices.data;
    ARROW_RETURN_NOT_OK(out->indices.Reserve(out->rows - out->rows_done, 0));
    auto* to = reinterpret_cast<uint32_t*>(indices.mutable_data() + indices.length());
    if (!page.indices->Skip(first - page.indices_done) || !page.indices->Read(count, to)) {
      return Invalid("a page's dictionary indices are cut short");
    }
    page.indices_done = first + count;
    indices.UnsafeAdvance(count * 4);
    return arrow::Status::OK();
  }

  /// Takes the ranges that end in this page off the front of `rows`, and reads them at little cost
  /// for each. The page must have no nulls, and ReadIndices must have made room in `out`.
  arrow::Status ReadScatteredIndices(std::span<const RowRange>* rows, FlatOutput* out) {
    SimplePage& page = *simple_;
    arrow::BufferBuilder& indices = out->indices.data;
    auto* to = reinterpret_cast<uint32_t*>(indices.mutable_data() + indices.length());
    const auto end = std::ranges::upper_bound(*rows, page_->end_row(), {}, &RowRange::end);
    int64_t count = 0;
    for (const RowRange range : std::span(rows->begin(), end)) {
      if (!page.indices->Skip(range.begin - page.row) ||
          !page.indices->Read(range.size(), to + count)) {
        return Invalid("a page's dictionary indices are cut short");
      }
      page.row = range.end;
      count += range.size();
    }
    *rows = {end, rows->end()};
    page.value = page.indices_done = page.row - page_->first_row;
    indices.UnsafeAdvance(count * 4);
    out->rows_done += count;
    return arrow::Status::OK();
  }

  arrow::Status ReadThroughArrow(RowRange rows, FlatOutput* out) {
    ARROW_RETURN_NOT_OK(LookUpPending(out));
    if (!cursor_) cursor_.emplace(chunk_);
    LeafRows found;
    ARROW_RETURN_NOT_OK(cursor_->Read(rows, out->values.max_bytes, &found));
    int64_t count = found.count;
    for (int64_t i = 0; i < std::ssize(found.definition); ++i) {
      if (found.definition[i] == 1) continue;
      ARROW_ASSIGN_OR_RAISE(uint8_t* validity, out->Validity());
      arrow::bit_util::ClearBit(validity, out->rows_done + i);
      --count;
    }
    Values& values = out->values;
    ARROW_RETURN_NOT_OK(values.Reserve(count, std::ssize(found.values) - count * 4));
    for (ByteReader in(found.values); !in.rest().empty();) {
      const Bytes bytes = in.Take(flat_.width > 0 ? in.rest().size() : in.Fixed<uint32_t>());
      values.data.UnsafeAppend(bytes.data(), std::ssize(bytes));
      if (flat_.width == 0) values.offsets.UnsafeAppend(static_cast<int32_t>(values.data.length()));
    }
    return arrow::Status::OK();
  }

  arrow::Status LookUpPending(FlatOutput* out) {
    out->only_indices = false;
    if (flat_.width > 0 && out->values.data.length() == 0) {
      ARROW_RETURN_NOT_OK(out->values.Reserve(out->rows, 0));
    }
    if (out->pending().empty()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(dictionary_->Lookup(out->pending(), &out->values));
    out->indices.data.Rewind(0);
    return arrow::Status::OK();
  }

  static arrow::Result<std::shared_ptr<arrow::ArrayData>> FinishEncoded(
      std::shared_ptr<arrow::ArrayData> entries, FlatOutput* out) {
    static const auto type = arrow::dictionary(arrow::int32(), arrow::utf8());
    ARROW_ASSIGN_OR_RAISE(
        auto array, out->indices.Finish({.width = 4}, type, out->rows, std::move(out->validity)));
    array->dictionary = std::move(entries);
    return array;
  }

  std::shared_ptr<arrow::DataType> type_;
  FlatType flat_;
  ChunkReader& chunk_;
  const bool keeps_dictionary_;

  const PageMap* page_ = nullptr;
  std::optional<SimplePage> simple_;
  std::optional<Dictionary> dictionary_;
  /// For the pages that are not simple.
  std::optional<LeafCursor> cursor_;
};

}  // namespace

std::unique_ptr<ColumnDecoder> MakeFlatDecoder(const ColumnPlan& column, ChunkReader& chunk,
                                               const ReadOptions& forms) {
  return std::make_unique<FlatDecoder>(column, chunk, forms);
}

}  // namespace hayfork::pq
