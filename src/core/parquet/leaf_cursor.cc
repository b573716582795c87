#include "core/parquet/leaf_cursor.h"

#include <algorithm>

#include <parquet/column_page.h>

namespace hayfork::pq {
namespace {

constexpr int64_t kLevelBatch = 1024;

/// Calls `visit` with `reader` as its own type.
template <typename Visit>
int64_t VisitReader(parquet::ColumnReader& reader, const Visit& visit) {
  switch (reader.type()) {
    case parquet::Type::BOOLEAN:
      return visit(static_cast<parquet::BoolReader&>(reader));
    case parquet::Type::INT32:
      return visit(static_cast<parquet::Int32Reader&>(reader));
    case parquet::Type::INT64:
      return visit(static_cast<parquet::Int64Reader&>(reader));
    case parquet::Type::INT96:
      return visit(static_cast<parquet::Int96Reader&>(reader));
    case parquet::Type::FLOAT:
      return visit(static_cast<parquet::FloatReader&>(reader));
    case parquet::Type::DOUBLE:
      return visit(static_cast<parquet::DoubleReader&>(reader));
    case parquet::Type::BYTE_ARRAY:
      return visit(static_cast<parquet::ByteArrayReader&>(reader));
    default:
      return visit(static_cast<parquet::FixedLenByteArrayReader&>(reader));
  }
}

int64_t SkipLevels(parquet::ColumnReader& reader, int64_t count) {
  return VisitReader(reader, [&](auto& typed) { return typed.Skip(count); });
}

parquet::Encoding::type ArrowEncoding(uint8_t encoding) {
  return encoding < parquet::Encoding::UNDEFINED ? static_cast<parquet::Encoding::type>(encoding)
                                                 : parquet::Encoding::UNDEFINED;
}

arrow::Status ValuesCutShort() { return Invalid("a page has fewer values than its header says"); }

}  // namespace

std::shared_ptr<arrow::Buffer> PageFeed::Body(const PageMap& page) {
  bytes_.emplace(chunk_, page);
  PARQUET_ASSIGN_OR_THROW(const Bytes body, bytes_->Contiguous(0, page.size));
  return std::make_shared<arrow::Buffer>(body.empty() ? std::string_view("") : AsText(body));
}

std::shared_ptr<parquet::Page> PageFeed::NextPage() {
  PARQUET_ASSIGN_OR_THROW(const PageMap* page, chunk_.Page(next_));
  if (page == nullptr) return nullptr;
  const PageMap* dictionary = chunk_.dictionary();
  if (page->needs_dictionary() && dictionary != nullptr && !gave_dictionary_) {
    gave_dictionary_ = true;
    return std::make_shared<parquet::DictionaryPage>(Body(*dictionary), dictionary->values,
                                                     ArrowEncoding(dictionary->encoding));
  }
  ++next_;
  if (page->kind == PageMap::kDataV1) {
    return std::make_shared<parquet::DataPageV1>(
        Body(*page), page->values, ArrowEncoding(page->encoding),
        ArrowEncoding(page->definition_encoding), ArrowEncoding(page->repetition_encoding),
        page->size);
  }
  return std::make_shared<parquet::DataPageV2>(
      Body(*page), page->values, /*num_nulls=*/0, page->rows, ArrowEncoding(page->encoding),
      page->definition_bytes, page->repetition_bytes, page->size);
}

LeafCursor::LeafCursor(ChunkReader& chunk)
    : chunk_(chunk),
      leaf_(chunk.leaf()),
      repetition_(kLevelBatch),
      definition_(kLevelBatch),
      values_(kLevelBatch) {
  auto feed = std::make_unique<PageFeed>(chunk);
  feed_ = feed.get();
  reader_ = parquet::ColumnReader::Make(&leaf_, std::move(feed));
}

arrow::Status LeafCursor::OpenPage(int64_t index) {
  if (page_left_ > 0 && SkipLevels(*reader_, page_left_) != page_left_) return ValuesCutShort();
  ARROW_ASSIGN_OR_RAISE(const PageMap* page, chunk_.Page(index));
  if (page == nullptr) return Invalid("it has fewer rows than the footer says");
  feed_->MoveTo(index);
  page_ = index;
  page_left_ = page->values;
  row_ = page->first_row;
  level_at_ = batch_size_ = 0;
  return reader_->HasNext() ? arrow::Status::OK() : ValuesCutShort();
}

arrow::Result<bool> LeafCursor::Refill(int64_t end) {
  const bool repeats = leaf_.max_repetition_level() > 0;
  if (row_ >= end && !repeats) return false;
  if (row_ >= end && page_left_ == 0) {
    ARROW_ASSIGN_OR_RAISE(const PageMap* next, chunk_.Page(page_ + 1));
    if (next == nullptr || !next->continues_row) return false;
  }
  if (page_left_ == 0) ARROW_RETURN_NOT_OK(OpenPage(page_ + 1));
  const int64_t wanted = std::min({kLevelBatch, page_left_, repeats ? kLevelBatch : end - row_});
  int64_t present = 0;
  batch_size_ = VisitReader(*reader_, [&]<typename Reader>(Reader& typed) {
    return typed.ReadBatch(wanted, definition_.data(), repetition_.data(),
                           reinterpret_cast<typename Reader::T*>(values_.data()), &present);
  });
  if (batch_size_ != wanted ||
      present != std::count(definition_.begin(), definition_.begin() + wanted,
                            leaf_.max_definition_level())) {
    return ValuesCutShort();
  }
  page_left_ -= batch_size_;
  level_at_ = value_at_ = 0;
  return true;
}

void LeafCursor::AppendValues(int64_t count, std::string* out) const {
  if (leaf_.physical_type() == parquet::Type::BYTE_ARRAY) {
    for (const parquet::ByteArray& value : std::span(values_).subspan(value_at_, count)) {
      PutFixed(value.len, out);
      out->append(AsText({value.ptr, value.len}));
    }
  } else if (leaf_.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) {
    const auto* values = reinterpret_cast<const parquet::FixedLenByteArray*>(values_.data());
    for (const auto& value : std::span(values + value_at_, count)) {
      out->append(reinterpret_cast<const char*>(value.ptr), leaf_.type_length());
    }
  } else {
    const int64_t width = parquet::GetTypeByteSize(leaf_.physical_type());
    out->append(reinterpret_cast<const char*>(values_.data()) + value_at_ * width, count * width);
  }
}

void LeafCursor::Advance(int64_t row, LeafRows* out) {
  // Levels that the column does not have stay zero, which is right for both kinds.
  const int64_t begin = level_at_;
  for (; level_at_ < batch_size_ && (row_ < row || repetition_[level_at_] != 0); ++level_at_) {
    row_ += repetition_[level_at_] == 0 ? 1 : 0;
  }
  const auto taken = [&](const std::vector<int16_t>& levels) {
    return std::span(levels).subspan(begin, level_at_ - begin);
  };
  const int64_t present = std::ranges::count(taken(definition_), leaf_.max_definition_level());
  if (out != nullptr) {
    const auto append = [](std::span<const int16_t> from, std::vector<int16_t>* to) {
      to->insert(to->end(), from.begin(), from.end());
    };
    if (leaf_.max_repetition_level() > 0) append(taken(repetition_), &out->repetition);
    if (leaf_.max_definition_level() > 0) append(taken(definition_), &out->definition);
    out->count += level_at_ - begin;
    AppendValues(present, &out->values);
  }
  value_at_ += present;
}

arrow::Status LeafCursor::Read(RowRange rows, int64_t max_bytes, LeafRows* out) {
  ARROW_ASSIGN_OR_RAISE(const int64_t page, chunk_.FindPage(rows.begin));
  if (page > page_) ARROW_RETURN_NOT_OK(OpenPage(page));
  if (leaf_.max_repetition_level() == 0 && level_at_ == batch_size_ && row_ < rows.begin) {
    if (SkipLevels(*reader_, rows.begin - row_) != rows.begin - row_) return ValuesCutShort();
    page_left_ -= rows.begin - row_;
    row_ = rows.begin;
  }
  for (const auto& [end, to] :
       {std::pair<int64_t, LeafRows*>(rows.begin, nullptr), {rows.end, out}}) {
    for (bool more = true; more;) {
      Advance(end, to);
      if (std::ssize(out->values) + out->count * 4 > max_bytes) {
        return arrow::Status::CapacityError("its values are too large to read at once");
      }
      if (level_at_ < batch_size_) break;
      ARROW_ASSIGN_OR_RAISE(more, Refill(end));
    }
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::pq
