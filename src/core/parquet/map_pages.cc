#include "core/parquet/map_pages.h"

#include <algorithm>
#include <vector>

#include "core/parquet/chunk_reader.h"
#include "core/parquet/guard.h"
#include "core/parquet/rle_reader.h"
#include "core/parquet/schema_tree.h"

namespace hayfork::pq {
namespace {

constexpr int64_t kMappingReadBytes = 8 << 20;
/// Three bytes of Snappy stand for at most 64.
constexpr int64_t kMaxSnappyRatio = 22;

/// Maps the chunk of one leaf.
class ChunkMapper {
 public:
  /// `flat` is null unless the leaf is a flat column. `scratch` is reused from page to page.
  ChunkMapper(ChunkReader& reader, const FlatType* flat, arrow::ResizableBuffer& scratch)
      : reader_(reader), flat_(flat), scratch_(scratch) {}

  arrow::Result<ChunkMap> Map(int64_t rows) {
    ChunkMap chunk = reader_.chunk();
    chunk.has_pages = true;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const PageMap* page, reader_.Page(std::ssize(chunk.pages)));
      if (reader_.dictionary() != nullptr && !chunk.dictionary) {
        ARROW_ASSIGN_OR_RAISE(chunk.dictionary, MapPage(*reader_.dictionary()));
      }
      if (page == nullptr) break;
      ARROW_ASSIGN_OR_RAISE(chunk.pages.emplace_back(), MapPage(*page));
    }
    if ((chunk.pages.empty() ? 0 : chunk.pages.back().end_row()) < rows) {
      return Invalid("it has fewer rows than the footer says");
    }
    return chunk;
  }

 private:
  arrow::Result<PageMap> MapPage(PageMap page) {
    ARROW_ASSIGN_OR_RAISE(const auto buffer, reader_.ReadStored(page));
    const Bytes stored = buffer->span_as<uint8_t>();
    if (IsWorthCutting(page)) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Bytes> body, Cut(stored, &page));
      // Whatever is odd about a page that fails here is for its reader to report.
      if (!body || !FindValues(*body, &page)) page.blocks.clear();
    }
    for (BlockMap& block : page.blocks) {
      block.checksum = Checksum32(stored.subspan(block.stored_begin, block.stored_size));
    }
    if (page.blocks.empty()) page.checksum = Checksum32(stored);
    return page;
  }

  bool IsWorthCutting(const PageMap& page) const {
    if (flat_ == nullptr || page.size == page.level_bytes()) return false;
    if (page.compressed && (reader_.chunk().codec != Codec::kSnappy ||
                            page.size > page.stored_size * kMaxSnappyRatio)) {
      return false;
    }
    return page.kind == PageMap::kDictionary ||
           (page.IsSimple(flat_->nullable) && !page.needs_dictionary());
  }

  /// Sets the page's blocks and returns its body, if each block can be decompressed alone.
  arrow::Result<std::optional<Bytes>> Cut(Bytes stored, PageMap* page) {
    const int32_t levels = page->level_bytes();
    if (levels > 0) page->blocks.push_back({0, levels, 0, levels});
    int32_t stored_at = levels;
    if (page->compressed) {
      ByteReader preamble(stored.subspan(levels));
      if (preamble.Number(INT32_MAX) != page->size - levels) return std::nullopt;
      stored_at = static_cast<int32_t>(preamble.rest().data() - stored.data());
      ARROW_RETURN_NOT_OK(scratch_.Reserve(int64_t{page->size} + kSnappySlack));
      std::copy_n(stored.data(), levels, scratch_.mutable_data());
    }
    for (int32_t at = levels; at < page->size;) {
      const int32_t size = std::min(kBlockBytes, page->size - at);
      SnappyProgress progress;
      if (!page->compressed) {
        progress.in = size;
      } else if (!DecodeSnappyBlock(stored.subspan(stored_at), scratch_.mutable_data() + at, size,
                                    size, &progress)) {
        return std::nullopt;
      }
      page->blocks.push_back({stored_at, progress.in, at, size});
      stored_at += progress.in;
      at += size;
    }
    if (stored_at != page->stored_size) return std::nullopt;
    return page->compressed ? Bytes(scratch_.data(), page->size) : stored;
  }

  /// Sets the page's nulls, where its values begin, and each block's first value.
  bool FindValues(Bytes body, PageMap* page) const {
    ByteReader in(body);
    if (page->kind != PageMap::kDictionary) {
      in.Take(page->repetition_bytes);
      const bool has_size = page->kind == PageMap::kDataV1 && flat_->nullable;
      const Bytes levels = in.Take(has_size ? in.Fixed<uint32_t>() : page->definition_bytes);
      const int64_t present =
          flat_->nullable ? RleReader(levels, 1).ReadBits(page->values, nullptr, 0) : page->values;
      if (!in.ok() || present < 0) return false;
      page->nulls = static_cast<int32_t>(page->values - present);
      page->values_begin = static_cast<int32_t>(in.rest().data() - body.data());
    }
    if (flat_->width > 0) return true;
    const int32_t count = page->values - page->nulls;
    int32_t value = 0;
    int64_t at = page->values_begin;
    for (BlockMap& block : page->blocks) {
      for (; value < count && at < block.begin && at + 4 <= page->size; ++value) {
        at += int64_t{4} + LoadLittle<uint32_t>(&body[at]);
      }
      if (value == count) at = page->size;
      if (at < block.begin || at > page->size) return false;
      block.first_value = value;
      block.first_value_begin = static_cast<int32_t>(at);
    }
    return true;
  }

  ChunkReader& reader_;
  const FlatType* const flat_;
  arrow::ResizableBuffer& scratch_;
};

}  // namespace
}  // namespace hayfork::pq

namespace hayfork {

arrow::Result<RowGroupMap> MapPages(InputFile& file, const FileSchema& schema,
                                    const RowGroupMap& row_group, const ReadContext& context) {
  if (row_group.has_pages()) return row_group;
  const pq::SchemaTree& tree = schema.tree();
  if (row_group.leaf_count() != tree.leaf_count()) {
    return Invalid("cannot map \"{}\": the row group has another schema", file.info().path);
  }
  std::vector<const pq::FlatType*> flat_types(tree.leaf_count());
  for (int i = 0; i < schema.arrow_schema()->num_fields(); ++i) {
    const pq::ColumnPlan& column = tree.column(i);
    if (column.flat) flat_types[column.leaves.front()] = &*column.flat;
  }
  ARROW_ASSIGN_OR_RAISE(const auto scratch, arrow::AllocateResizableBuffer(0));
  std::vector<pq::ChunkMap> chunks;
  for (int leaf = 0; leaf < tree.leaf_count(); ++leaf) {
    auto chunk = pq::Guarded([&]() -> arrow::Result<pq::ChunkMap> {
      ARROW_ASSIGN_OR_RAISE(const pq::ChunkMap* bare, row_group.Chunk(leaf));
      pq::ChunkReader reader(file, *bare, tree.leaf(leaf),
                             {.read_ahead = pq::kMappingReadBytes, .remote = true}, context);
      return pq::ChunkMapper(reader, flat_types[leaf], *scratch).Map(row_group.rows());
    });
    if (!chunk.ok()) {
      return At(fmt::format("cannot read the column \"{}\" of \"{}\"",
                            tree.leaf(leaf).path()->ToDotString(), file.info().path),
                chunk.status());
    }
    chunks.push_back(std::move(chunk).ValueUnsafe());
  }
  return RowGroupMap(row_group.rows(), chunks, true);
}

}  // namespace hayfork
