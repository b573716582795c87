#include "core/parquet/read_rows.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <arrow/array.h>

#include "core/base/parallel.h"
#include "core/parquet/column_decoder.h"
#include "core/parquet/guard.h"
#include "core/predicate/valid_values.h"

namespace hayfork {
namespace {

/// A batch aims at this size for all columns, going by the footer, and has this limit for each.
constexpr int64_t kBatchBytes = 32 << 20;
constexpr int64_t kMaxBatchColumnBytes = 256 << 20;
/// A stream that needs less than this from remote storage fetches it in one round trip.
constexpr int64_t kRemoteWindowBytes = 32 << 20;
constexpr int64_t kMinRemoteReadBytes = 1 << 20;
constexpr int64_t kLocalReadAheadBytes = 128 << 10;
/// More rows than this touch most blocks of a chunk, so the next such read will meet them again.
constexpr int64_t kMostLookupRows = 16;
/// A column that decompresses this much is worth another thread.
constexpr int64_t kHeavyColumnBytes = 48 << 10;

}  // namespace

namespace pq {

struct Source {
  InputFile& file;
  const FileSchema& schema;
  RowGroupMap row_group;
  ReadOptions options;
  const ReadContext& context;
};

/// The decoders of some columns of a row group.
class Columns {
 public:
  explicit Columns(const Source& source) : source_(source) {}

  /// `forms` is as for MakeFlatDecoder, and `every_row` as for MakeArrowDecoder.
  arrow::Status Open(std::span<const int> columns, const FetchPolicy& policy,
                     const ReadOptions& forms, bool every_row) {
    const SchemaTree& tree = source_.schema.tree();
    columns_.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      Column& column = columns_[i];
      column.index = columns[i];
      const ColumnPlan& plan = tree.column(column.index);
      for (const int leaf : plan.leaves) {
        ARROW_ASSIGN_OR_RAISE(const ChunkMap* chunk, Named(column, source_.row_group.Chunk(leaf)));
        column.chunks.push_back(std::make_unique<ChunkReader>(source_.file, *chunk, tree.leaf(leaf),
                                                              policy, source_.context));
        column.size += std::min(chunk->size, int64_t{1} << 40);
      }
      column.decoder = plan.flat ? MakeFlatDecoder(plan, *column.chunks.front(), forms)
                                 : MakeArrowDecoder(tree, column.index, column.chunks, every_row);
    }
    return arrow::Status::OK();
  }

  /// Returns the columns' decompressed size in the whole row group.
  int64_t size() const {
    int64_t size = 0;
    for (const Column& column : columns_) size += column.size;
    return size;
  }

  /// Fetches all that `rows` may need in one round trip, unless that is more than `max_bytes`.
  arrow::Status Prefetch(std::span<const RowRange> rows, int64_t max_bytes) {
    std::vector<arrow::io::ReadRange> ranges;
    std::vector<size_t> ends;
    for (const Column& column : columns_) {
      const bool by_blocks = source_.schema.tree().column(column.index).flat.has_value();
      for (const auto& chunk : column.chunks) {
        chunk->Plan(rows, by_blocks, &ranges);
        ends.push_back(ranges.size());
      }
    }
    for (const arrow::io::ReadRange& range : ranges) {
      if (range.length > max_bytes) return arrow::Status::OK();
      max_bytes -= range.length;
    }
    if (ranges.empty()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto buffers,
                          source_.file.ReadRanges(ranges, source_.context.counters));
    size_t begin = 0;
    auto end = ends.begin();
    for (const Column& column : columns_) {
      for (const auto& chunk : column.chunks) {
        ARROW_RETURN_NOT_OK(
            Named(column, chunk->Supply(std::span(buffers).subspan(begin, *end - begin))));
        begin = *end++;
      }
    }
    return arrow::Status::OK();
  }

  arrow::Result<arrow::ArrayVector> Read(std::span<const RowRange> rows, int64_t count,
                                         int64_t max_bytes) {
    ARROW_RETURN_NOT_OK(source_.context.CheckCancelled());
    arrow::ArrayVector arrays(columns_.size());
    const auto read = [&](int64_t i) {
      Column& column = columns_[i];
      return Named(column, Guarded([&] {
                     return Decode(column, rows, count, max_bytes).Value(&arrays[i]);
                   }));
    };
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(columns_), ThreadsWorth(count), read));
    return arrays;
  }

 private:
  struct Column {
    int index = 0;
    int64_t size = 0;
    std::vector<std::unique_ptr<ChunkReader>> chunks;
    std::unique_ptr<ColumnDecoder> decoder;
  };

  arrow::Result<std::shared_ptr<arrow::Array>> Decode(Column& column,
                                                      std::span<const RowRange> rows, int64_t count,
                                                      int64_t max_bytes) const {
    ARROW_ASSIGN_OR_RAISE(auto data, column.decoder->Read(rows, count, max_bytes));
    const ColumnPlan& plan = source_.schema.tree().column(column.index);
    if (!plan.conversions.empty()) {
      ARROW_ASSIGN_OR_RAISE(data, ConvertLeaves(data, plan.conversions));
    }
    if (source_.options.check_values) ARROW_RETURN_NOT_OK(CheckSqlValues(*data));
    return arrow::MakeArray(data);
  }

  template <typename Outcome>
  Outcome Named(const Column& column, Outcome outcome) const {
    if (outcome.ok()) return outcome;
    return At(fmt::format("cannot read the column \"{}\" of \"{}\"",
                          source_.schema.arrow_schema()->field(column.index)->name(),
                          source_.file.info().path),
              std::move(outcome));
  }

  int ThreadsWorth(int64_t rows) const {
    if (!source_.options.parallel) return 1;
    const auto is_heavy = [&](const Column& column) {
      if (column.chunks.empty()) return false;
      const ChunkMap& chunk = column.chunks.front()->chunk();
      const int64_t page_bytes = chunk.size / std::max<int64_t>(std::ssize(chunk.pages), 1);
      const int64_t row_bytes = column.size / source_.row_group.rows() + 4;
      return page_bytes >= kHeavyColumnBytes || rows >= kHeavyColumnBytes / row_bytes;
    };
    return std::min(CoreCount(), static_cast<int>(std::ranges::count_if(columns_, is_heavy)));
  }

  const Source& source_;
  std::vector<Column> columns_;
};

}  // namespace pq

namespace {

arrow::Status CheckRequest(const pq::Source& source, const RowSet& rows,
                           std::span<const int> columns) {
  const auto is_column = [&](int column) {
    return column >= 0 && column < source.schema.arrow_schema()->num_fields();
  };
  const bool rows_fit = rows.empty() || (rows.ranges().front().begin >= 0 &&
                                         rows.ranges().back().end <= source.row_group.rows());
  if (rows_fit && std::ranges::all_of(columns, is_column) &&
      source.row_group.leaf_count() == source.schema.tree().leaf_count()) {
    return arrow::Status::OK();
  }
  return Invalid("cannot read \"{}\": the row group lacks the rows or columns that were asked for",
                 source.file.info().path);
}

}  // namespace

arrow::Result<arrow::ArrayVector> ReadRows(InputFile& file, const FileSchema& schema,
                                           const RowGroupMap& row_group, const RowSet& rows,
                                           std::span<const int> columns, const ReadOptions& options,
                                           const ReadContext& context) {
  const pq::Source source{file, schema, row_group, options, context};
  ARROW_RETURN_NOT_OK(CheckRequest(source, rows, columns));
  const int64_t count = rows.CountRows();
  if (count == 0) {
    arrow::ArrayVector arrays(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(
          arrays[i], arrow::MakeEmptyArray(schema.arrow_schema()->field(columns[i])->type()));
    }
    return arrays;
  }
  pq::Columns decoders(source);
  const pq::FetchPolicy policy{
      .use_cache = true, .is_lookup = count <= kMostLookupRows, .remote = options.remote};
  ARROW_RETURN_NOT_OK(decoders.Open(columns, policy, {.plain_text = options.plain_text},
                                    count == row_group.rows()));
  if (options.remote) ARROW_RETURN_NOT_OK(decoders.Prefetch(rows.ranges(), INT64_MAX));
  return decoders.Read(rows.ranges(), count, INT32_MAX);
}

int64_t ColumnBytes(const FileSchema& schema, const RowGroupMap& row_group, int column) {
  int64_t bytes = 0;
  for (const int leaf : schema.tree().column(column).leaves) {
    if (leaf >= row_group.leaf_count()) return 0;
    const arrow::Result<const pq::ChunkMap*> chunk = row_group.Chunk(leaf);
    if (!chunk.ok()) return 0;
    bytes += std::min((*chunk)->size, int64_t{1} << 40);
  }
  return bytes;
}

class RowGroupReader::Stream {
 public:
  Stream(pq::Source source, const RowSet& rows, std::span<const int> columns)
      : source_(std::move(source)),
        columns_(columns.begin(), columns.end()),
        request_(CheckRequest(source_, rows, columns)),
        ranges_(rows.ranges().begin(), rows.ranges().end()),
        left_(ranges_),
        rows_left_(rows.CountRows()),
        batch_rows_(std::max<int64_t>(source_.options.batch_rows, 1)) {}

  arrow::Result<Batch> Next() {
    ARROW_RETURN_NOT_OK(request_);
    while (rows_left_ > 0) {
      if (!decoders_) ARROW_RETURN_NOT_OK(Open());
      const int64_t count = std::min(batch_rows_, rows_left_);
      const std::vector<RowRange> rows = Front(count);
      auto arrays = decoders_->Read(rows, count, count == 1 ? INT32_MAX : kMaxBatchColumnBytes);
      // The footer's sizes say little where rows vary, or a dictionary's entries are long.
      if (arrays.status().IsCapacityError() && count > 1) {
        batch_rows_ = std::max<int64_t>(count / 8, 1);
        decoders_.reset();
        continue;
      }
      ARROW_RETURN_NOT_OK(arrays);
      left_ = left_.subspan(rows.size() - 1);
      left_.front().begin = rows.back().end;
      if (left_.front().size() == 0) left_ = left_.subspan(1);
      rows_left_ -= count;
      return Batch{count, std::move(arrays).ValueUnsafe()};
    }
    return Batch{};
  }

 private:
  arrow::Status Open() {
    const ReadOptions& options = source_.options;
    const int64_t group_rows = source_.row_group.rows();
    pq::FetchPolicy policy{.remote = options.remote};
    if (options.remote) {
      policy.read_ahead = std::max(kRemoteWindowBytes / std::max<int64_t>(std::ssize(columns_), 4),
                                   kMinRemoteReadBytes);
    } else if (rows_left_ > group_rows / 2) {
      policy.read_ahead = kLocalReadAheadBytes;
    }
    ARROW_RETURN_NOT_OK(
        decoders_.emplace(source_).Open(columns_, policy, options, rows_left_ == group_rows));
    const int64_t row_bytes = decoders_->size() / group_rows + 1;
    batch_rows_ = std::clamp<int64_t>(kBatchBytes / row_bytes, 1, batch_rows_);
    return options.remote ? decoders_->Prefetch(left_, kRemoteWindowBytes) : arrow::Status::OK();
  }

  /// Returns the first `count` rows that are left.
  std::vector<RowRange> Front(int64_t count) const {
    std::vector<RowRange> rows;
    for (auto range = left_.begin(); count > 0; ++range) {
      rows.push_back({range->begin, range->begin + std::min(range->size(), count)});
      count -= rows.back().size();
    }
    return rows;
  }

  const pq::Source source_;
  const std::vector<int> columns_;
  const arrow::Status request_;
  std::vector<RowRange> ranges_;
  std::span<RowRange> left_;
  int64_t rows_left_;
  int64_t batch_rows_;
  std::optional<pq::Columns> decoders_;
};

RowGroupReader::RowGroupReader(InputFile& file, const FileSchema& schema,
                               const RowGroupMap& row_group, const RowSet& rows,
                               std::span<const int> columns, const ReadOptions& options,
                               const ReadContext& context)
    : stream_(std::make_unique<Stream>(pq::Source{file, schema, row_group, options, context}, rows,
                                       columns)) {}

RowGroupReader::~RowGroupReader() = default;

arrow::Result<RowGroupReader::Batch> RowGroupReader::Next() { return stream_->Next(); }

}  // namespace hayfork
