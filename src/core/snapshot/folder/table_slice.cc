#include "core/snapshot/folder/table_slice.h"

#include "core/base/bytes.h"
#include "hayfork/version.h"

namespace hayfork {
namespace {

void WriteListing(std::span<const FileInfo> files, ByteWriter& out) {
  out.Number(files.size());
  for (const FileInfo& file : files) {
    out.String(file.path);
    out.Number(file.size);
    out.Fixed(file.modified_ns);
    out.String(file.identity);
    out.String(file.version);
  }
}

std::vector<FileInfo> ReadListing(ByteReader& in) {
  std::vector<FileInfo> files(in.Count());
  for (FileInfo& file : files) {
    file = {std::string(in.String()), FileInfo::kFile,          in.Number(),
            in.Fixed<int64_t>(),      std::string(in.String()), std::string(in.String())};
  }
  return files;
}

void WriteLeaves(const std::set<int>& leaves, ByteWriter& out) {
  out.Number(leaves.size());
  for (const int leaf : leaves) out.Number(leaf);
}

std::set<int> ReadLeaves(ByteReader& in) {
  std::set<int> leaves;
  for (size_t left = in.Count(); left > 0; --left)
    leaves.insert(static_cast<int>(in.Number(INT32_MAX)));
  return leaves;
}

}  // namespace

std::string TableSlice::Encode() const {
  ByteWriter out;
  out.String(Version());
  out.String(root);
  WriteListing(files, out);
  out.Number(schemas.size());
  for (const SchemaUse& use : schemas) {
    out.String(use.schema->Serialize());
    out.String(use.path);
    WriteLeaves(use.empty_leaves, out);
    WriteLeaves(use.leaves_outside_ns_range, out);
  }
  WriteListing(partition_samples, out);
  out.Number(indexes ? 1 : 0);
  if (indexes) {
    out.String(indexes->path);
    out.String(indexes->data_root);
    WriteListing(indexes->files, out);
  }
  out.Number(skip_unreadable ? 1 : 0);
  out.String(payload);
  return out.Take();
}

arrow::Result<TableSlice> TableSlice::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  if (const std::string_view version = in.String(); version != Version()) {
    return Invalid("the driver has Hayfork {}, but this worker has {}; install the same on all",
                   version, Version());
  }
  TableSlice slice{std::string(in.String()), ReadListing(in)};
  for (size_t left = in.Count(); left > 0; --left) {
    ARROW_ASSIGN_OR_RAISE(auto schema, FileSchema::Parse(in.String()));
    slice.schemas.push_back(
        {std::move(schema), std::string(in.String()), ReadLeaves(in), ReadLeaves(in)});
  }
  slice.partition_samples = ReadListing(in);
  if (in.Number(1) != 0) {
    slice.indexes = {std::string(in.String()), std::string(in.String()), ReadListing(in)};
  }
  slice.skip_unreadable = in.Number(1) != 0;
  slice.payload = in.String();
  if (!in.done()) return Invalid("a task is malformed");
  return slice;
}

arrow::Result<std::shared_ptr<const FolderTable>> TableSlice::Open(
    FileStore& store, const StorageOptions& storage_options, const ReadContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto storage, store.storage().For(root, storage_options));
  std::optional<IndexHome> home;
  if (indexes) {
    ARROW_ASSIGN_OR_RAISE(auto own, store.storage().For(indexes->path, storage_options));
    home = {std::move(own), *indexes};
  }
  ARROW_ASSIGN_OR_RAISE(auto layout,
                        FileLayout::Make(storage, files, home, store.stale_files(), context,
                                         /*skip_unreadable=*/false, &schemas));
  return FolderTable::Make(
      {.paths = {root}}, {.root = root, .partition_samples = partition_samples}, std::move(layout));
}

}  // namespace hayfork
