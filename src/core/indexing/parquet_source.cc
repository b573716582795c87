#include "core/indexing/parquet_source.h"

#include <algorithm>

#include <arrow/api.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/parquet/map_pages.h"
#include "core/scan/group_reader.h"
#include "core/snapshot/folder/folder_table.h"

namespace hayfork {
namespace {

/// Local reads of this size stay in the processor's cache.
constexpr int64_t kLocalHashBytes = 256 << 10;
constexpr int64_t kRemoteHashBytes = 16 << 20;

arrow::Result<FileContent> HashContent(InputFile& file, bool remote, const ReadContext& context) {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  const int64_t step = remote ? kRemoteHashBytes : kLocalHashBytes;
  for (int64_t offset = 0; offset < file.info().size; offset += step) {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    ARROW_ASSIGN_OR_RAISE(
        const auto bytes,
        file.Read({offset, std::min(step, file.info().size - offset)}, context.counters));
    XXH3_128bits_update(&state, bytes->data(), bytes->size());
  }
  ARROW_RETURN_NOT_OK(file.CheckUnchanged(context.counters));
  XXH128_canonical_t digest;
  XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(&state));
  FileContent content{file.info().version};
  std::ranges::copy(digest.digest, content.hash.begin());
  return content;
}

std::vector<int64_t> RowsOf(const Footer& footer) {
  std::vector<int64_t> rows(footer.row_groups.size());
  std::ranges::transform(footer.row_groups, rows.begin(), &RowGroupMap::rows);
  return rows;
}

}  // namespace

ParquetSource::ParquetSource(const FileLayout& layout, const FileColumns& columns,
                             const ReadContext& context)
    : layout_(layout), columns_(columns), context_(context) {
  for (const FileInfo& file : layout.files()) numbers_.emplace(file.path, numbers_.size());
}

arrow::Result<IndexDefinition> ParquetSource::Define(const StoredIndex& index) {
  return DefineStoredIndex(index, columns_);
}

arrow::Result<FileContent> ParquetSource::Hash(size_t file, const std::string& version) const {
  ARROW_ASSIGN_OR_RAISE(const auto input, layout_.Open(file, version, context_));
  return layout_.Watch(file, HashContent(*input, layout_.storage().is_remote(), context_));
}

arrow::Result<FileContent> ParquetSource::Identify(const FileInfo& file) {
  return Hash(numbers_.at(file.path), "");
}

arrow::Result<FileDescription> ParquetSource::Describe(const FileInfo& file) {
  const size_t number = numbers_.at(file.path);
  ARROW_ASSIGN_OR_RAISE(const auto read, layout_.FooterOf(number, context_));
  ARROW_ASSIGN_OR_RAISE(FileContent content, Hash(number, read->version));
  return FileDescription{std::move(content), read->footer.schema->Serialize(),
                         RowsOf(read->footer)};
}

bool ParquetSource::IsOutdated(std::string_view schema) {
  const auto parsed = FileSchema::Parse(schema);
  return parsed.ok() && (*parsed)->is_outdated();
}

// The file need not be in the layout, which on a cluster's driver has only samples.
arrow::Result<std::optional<std::string>> ParquetSource::RenewSchema(const FileInfo& file) {
  ARROW_ASSIGN_OR_RAISE(const auto input, layout_.storage().Open(file, context_.counters));
  ARROW_ASSIGN_OR_RAISE(const Footer footer, ReadFooter(*input, context_));
  if (footer.schema->InvalidatesOutdatedIndexes()) return std::nullopt;
  return footer.schema->Serialize();
}

arrow::Result<std::shared_ptr<const FileLayout::VersionedFooter>> ParquetSource::FooterOf(
    size_t file, const FileDescription& description) const {
  ARROW_ASSIGN_OR_RAISE(auto read, layout_.FooterOf(file, context_));
  const std::string& schema = read->footer.schema->Serialize();
  if (schema == description.schema && RowsOf(read->footer) == description.row_groups &&
      schema == layout_.schemas()[layout_.schema_of(file)].schema->Serialize()) {
    return read;
  }
  return layout_.Watch<decltype(read)>(file, ChangedFile(layout_.files()[file].path));
}

arrow::Result<std::string> ParquetSource::MapRowGroup(const FileInfo& file,
                                                      const FileDescription& description,
                                                      size_t row_group) {
  const size_t number = numbers_.at(file.path);
  ARROW_ASSIGN_OR_RAISE(const auto read, FooterOf(number, description));
  ARROW_ASSIGN_OR_RAISE(const auto input,
                        layout_.Open(number, description.content.version, context_));
  const Footer& footer = read->footer;
  ARROW_ASSIGN_OR_RAISE(const RowGroupMap map,
                        layout_.Watch(number, MapPages(*input, *footer.schema,
                                                       footer.row_groups[row_group], context_)));
  ARROW_RETURN_NOT_OK(input->CheckUnchanged(context_.counters));
  return map.Serialize();
}

arrow::Status ParquetSource::ReadRowGroup(const FileInfo& file, const FileDescription& description,
                                          size_t row_group, std::span<const int> columns,
                                          const BatchSink& sink) {
  const size_t number = numbers_.at(file.path);
  ARROW_ASSIGN_OR_RAISE(const auto read, FooterOf(number, description));
  const RowGroupMap& map = read->footer.row_groups[row_group];
  // An index never covers the row number, so the row group's position in its file does not matter.
  OpenGroup group{.file = std::make_unique<FolderFile>(layout_, columns_, number),
                  .fields = columns_.fields(),
                  .mapped = std::make_shared<const MappedRowGroup>(
                      MappedRowGroup{read->footer.schema, map, description.content.version}),
                  .options = {.remote = layout_.storage().is_remote(), .parallel = false},
                  .context = context_};
  for (GroupReader reader(group, RowSet({0, map.rows()}), columns); !reader.done();) {
    ARROW_ASSIGN_OR_RAISE(const GroupBatch batch, reader.Next());
    ARROW_RETURN_NOT_OK(sink(*batch.values));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
