#include "core/indexing/file_indexes.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <arrow/api.h>

#include "core/base/names.h"
#include "core/indexing/parquet_source.h"
#include "core/indexing/purge.h"
#include "core/storage/glob.h"
#include "core/storage/index_access.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"
#include "core/storage/wait_for_lock.h"

namespace hayfork {
namespace {

/// The share of a job's memory that caches footers, and that which is left for decoding.
constexpr int64_t kCacheShare = 16;
constexpr int64_t kDecodingShare = 8;

/// Checks an index against the table's columns, and gives it their spelling.
arrow::Result<StoredIndex> ToStoredIndex(const IndexOptions& options, const FileColumns& columns,
                                         int64_t fragment_rows) {
  TableDefinition table{.schema = arrow::schema(columns.fields())};
  ARROW_RETURN_NOT_OK(table.AddIndex(options));
  const IndexDefinition& index = *table.indexes[0];
  if (index.unique) {
    return Invalid("index \"{}\": files have no unique indexes, as nothing could enforce one",
                   index.name);
  }
  StoredIndex stored = StoredIndex::Of(index, *table.schema, fragment_rows);
  ARROW_RETURN_NOT_OK(
      At(fmt::format("index \"{}\"", index.name), DefineStoredIndex(stored, columns)));
  return stored;
}

std::vector<std::string> ColumnsOfIndexes(
    std::initializer_list<std::span<const StoredIndex>> lists) {
  std::vector<std::string> columns;
  for (const std::span<const StoredIndex> indexes : lists) {
    for (const StoredIndex& index : indexes) {
      columns.insert(columns.end(), index.columns.begin(), index.columns.end());
    }
  }
  return columns;
}

}  // namespace

FileIndexes::FileIndexes(FileStore& store, const FileSource& source, UpdateOptions options,
                         const ReadContext& context, const Cluster* cluster)
    : store_(store),
      source_(source),
      given_options_(options),
      options_(std::move(options)),
      cluster_(cluster),
      cache_(options_.memory_bytes / kCacheShare),
      context_{context.counters, cache_, context.on_warning, context.is_cancelled},
      quiet_(Quiet(context_)) {
  options_.memory_bytes -= cache_.budget_bytes() + options_.memory_bytes / kDecodingShare;
  if (cluster_ == nullptr) return;
  options_.commit_bytes = options_.memory_bytes;
  options_.check_packs = false;
}

arrow::Result<FileStore::Listing> FileIndexes::List(bool choose, bool allow_empty) {
  IoCounters& counters = context_.counters;
  FileStore::Listing listing;
  ARROW_ASSIGN_OR_RAISE(listing.storage,
                        store_.storage().For(source_.paths[0], source_.storage_options));
  ARROW_ASSIGN_OR_RAISE(std::string root, ExpectedRoot(*listing.storage, source_.paths, counters));
  while (true) {
    // A fault in the data's own path is the one to report.
    arrow::Status status;
    if (fixed_home_) {
      auto& [storage, place] = listing.indexes.emplace(*fixed_home_);
      status = ListIndexFolder(*storage, place.path, counters).Value(&place.files);
    } else if (choose) {
      status = ChooseIndexHome(store_.storage(), source_, root, counters).Value(&listing.indexes);
    } else {
      status = FindIndexHome(store_.storage(), source_, root, counters).Value(&listing.indexes);
    }
    auto data = ListFileSet(
        *listing.storage, source_.paths,
        {.extension = source_.extension, .allow_empty = allow_empty, .partitions = partitions_},
        counters);
    if (allow_empty && listing.indexes && IsNotFound(data.status())) data = FileSet{.root = root};
    ARROW_ASSIGN_OR_RAISE(listing.data, std::move(data));
    if (std::exchange(root, listing.data.root) != listing.data.root) continue;
    ARROW_RETURN_NOT_OK(status);
    names_root_ = source_.paths.size() == 1 && NormalizePath(source_.paths[0]).ValueOr("") == root;
    if (listing.indexes) return listing;
    return arrow::Status::KeyError(
        fmt::format("\"{}\" has no indexes; hayfork index add makes some", source_.Name()));
  }
}

arrow::Result<std::unique_ptr<DiskLock>> FileIndexes::Lock(const IndexHome& home,
                                                           Disk::LockMode mode) const {
  if (IsRemotePath(home.place.path)) return nullptr;
  return WaitForLock(home.place.path, mode, context_);
}

/// Whether the listing would have shown a file at `path`. It returns false when in doubt.
bool FileIndexes::WouldList(const FileSet& listed, const std::string& path) const {
  if (!names_root_ || !IsWithin(path, listed.root) || listed.PassedOver(path) != nullptr)
    return false;
  return path == listed.root || !listed.would_take || listed.would_take(path);
}

/// A subfolder or glob shares its packs with files outside it, which must not be forgotten.
arrow::Status FileIndexes::AddOtherIndexedFiles(FileStore::Listing* listing) {
  std::vector<FileInfo>& files = listing->data.files;
  const IndexPlace& place = listing->indexes->place;
  if (place.files.empty() || (files.size() == 1 && files[0].path == place.data_root))
    return arrow::Status::OK();

  ARROW_ASSIGN_OR_RAISE(const auto folder, listing->indexes->OpenPacks(quiet_));
  ARROW_ASSIGN_OR_RAISE(const std::set<std::string> known, folder->KnownPaths(quiet_));
  std::unordered_set<std::string> elsewhere;
  for (const std::string& relative : known) {
    std::string path = relative.empty() ? place.data_root : JoinPath(place.data_root, relative);
    if (!WouldList(listing->data, path)) elsewhere.insert(std::move(path));
  }
  for (const FileInfo& file : files) elsewhere.erase(file.path);
  if (elsewhere.empty()) return arrow::Status::OK();

  const auto skip = [](std::string_view path, FileInfo::Type type) {
    return IsBookkeeping(BaseName(path), type);
  };
  auto all = listing->storage->List(place.data_root, skip, context_.counters);
  if (options_.purge && IsNotFound(all.status())) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(all);
  for (FileInfo& file : *all) {
    if (elsewhere.contains(file.path)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, {}, &FileInfo::path);
  return arrow::Status::OK();
}

arrow::Status FileIndexes::CheckPartitions(const FileSet& listed) const {
  if (partitions_.empty()) return arrow::Status::OK();
  if (!names_root_) {
    return Invalid("partitions can be chosen in a folder, and \"{}\" is none", source_.Name());
  }
  for (const std::string& column : partitions_.tested_columns()) {
    const auto has_column = [&](const FileInfo& file) {
      return std::ranges::any_of(PartitionFolders(file.path, listed.root), [&](auto folder) {
        return SameName(PartitionName(folder), column);
      });
    };
    if (!listed.files.empty() && std::ranges::none_of(listed.files, has_column)) {
      return Invalid(R"("{}" has no partitions by "{}")", source_.Name(), column);
    }
  }
  return arrow::Status::OK();
}

arrow::Status FileIndexes::CheckSomeMatch(const FileSet& listed) const {
  // A listing that rules out all partitions still has a file from one, to show the columns.
  const auto matches = [&](const FileInfo& file) {
    return listed.PassedOver(file.path) == nullptr;
  };
  if (listed.passed_over.empty() || std::ranges::any_of(listed.files, matches))
    return arrow::Status::OK();
  return Invalid(R"(no partition of "{}" matches the condition; it has folders such as "{}")",
                 source_.Name(),
                 listed.passed_over.back().path.substr(JoinPath(listed.root, "").size()));
}

arrow::Status FileIndexes::KeepSamples(FileStore::Listing* listing) {
  if (cluster_ == nullptr) return arrow::Status::OK();
  if (const ListingDigest digest = DigestListing(listing->data.files); sampled_ != digest) {
    ARROW_ASSIGN_OR_RAISE(sample_,
                          SampleSchemasOn(*cluster_, *listing, source_.skip_unreadable, context_));
    sampled_ = digest;
  }
  listing->data.files = sample_.samples;
  return arrow::Status::OK();
}

UpdateWorkers FileIndexes::WorkersFor(const FileLayout& layout) const {
  const auto run = [this, &layout](std::span<const EncodedTask> tasks) {
    const IndexPlace& place = *layout.index_place();
    TableSlice slice{.root = place.data_root,
                     .schemas = {layout.schemas().begin(), layout.schemas().end()},
                     .indexes = IndexPlace{place.path, place.data_root}};
    std::vector<std::string> slices;
    for (const EncodedTask& task : tasks) {
      slice.files = task.files;
      slice.payload = task.payload;
      slices.push_back(slice.Encode());
    }
    return cluster_->run(std::move(slices));
  };
  return {run, cluster_->workers};
}

arrow::Result<std::string> FileIndexes::RunTask(std::string_view task) {
  ARROW_ASSIGN_OR_RAISE(const TableSlice slice, TableSlice::Decode(task));
  ARROW_ASSIGN_OR_RAISE(const auto layout,
                        BuildSliceLayout(store_, source_.storage_options, slice, quiet_));
  if (slice.payload.empty() || !slice.indexes) return DescribeSchemas(slice, *layout);

  ARROW_ASSIGN_OR_RAISE(const auto storage,
                        store_.storage().For(slice.indexes->path, source_.storage_options));
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredIndex> indexes, IndexesOfTask(slice.payload));
  const std::vector<std::string> indexed = ColumnsOfIndexes({indexes});
  ARROW_ASSIGN_OR_RAISE(const FileColumns columns, FileColumns::Unite(layout->schemas(), &indexed));
  ParquetSource parquet(*layout, columns, context_);
  return RunEncodedTask({storage, slice.indexes->path}, {slice.root, layout->files(), parquet},
                        slice.payload, context_, options_);
}

arrow::Status FileIndexes::Run(FileStore::Listing listing, bool only_listed,
                               std::span<const StoredIndex> added, const Action& action) {
  const IndexHome& home = *listing.indexes;
  const std::string& root = home.place.data_root;
  std::function<bool(const std::string&)> is_unlisted;
  if (only_listed) {
    is_unlisted = [&](const std::string& path) { return !WouldList(listing.data, path); };
  } else {
    ARROW_RETURN_NOT_OK(AddOtherIndexedFiles(&listing));
  }
  ARROW_RETURN_NOT_OK(KeepSamples(&listing));
  ARROW_ASSIGN_OR_RAISE(const auto layout,
                        store_.BuildLayout(listing, is_unlisted, source_.skip_unreadable, quiet_));
  for (const std::string& warning : layout->skipped()) context_.Warn(warning);
  options_.rehash_files |= std::ranges::any_of(layout->files(), [&](const FileInfo& file) {
    return store_.stale_files()->Find(file).has_value();
  });
  const std::vector<std::string> indexed =
      ColumnsOfIndexes({layout->indexes()->definitions(), added});
  ARROW_ASSIGN_OR_RAISE(const FileColumns columns, FileColumns::Unite(layout->schemas(), &indexed));
  ParquetSource parquet(*layout, columns, context_);
  IndexedData data{root, layout->files(), parquet, &home.place.files};
  if (cluster_ != nullptr) {
    data.files = sample_.files;
    data.workers = WorkersFor(*layout);
  }
  if (only_listed) {
    data.was_looked_for = [&](std::string_view path) { return !is_unlisted(JoinPath(root, path)); };
  }
  const arrow::Status status = action({home.storage, home.place.path}, data);
  store_.DistrustListings();
  return status;
}

arrow::Result<UpdateSummary> FileIndexes::Add(std::span<const NewIndex> indexes,
                                              int64_t fragment_rows) {
  ARROW_ASSIGN_OR_RAISE(FileStore::Listing listing, List(/*choose=*/true, /*allow_empty=*/false));
  FileStore::Listing shown = listing;
  ARROW_RETURN_NOT_OK(KeepSamples(&shown));
  ARROW_ASSIGN_OR_RAISE(const auto layout,
                        FileLayout::Make(shown.storage, std::move(shown.data.files), shown.indexes,
                                         store_.stale_files(), quiet_, source_.skip_unreadable));
  ARROW_ASSIGN_OR_RAISE(const auto table, FolderTable::Make(source_, listing.data, layout));

  std::vector<StoredIndex> added;
  for (const auto& [options, if_not_exists] : indexes) {
    ARROW_ASSIGN_OR_RAISE(StoredIndex stored,
                          ToStoredIndex(options, table->columns(), fragment_rows));
    const auto taken = [&](const StoredIndex& held) { return SameName(held.name, stored.name); };
    if (if_not_exists && std::ranges::any_of(layout->indexes()->definitions(), taken)) continue;
    added.push_back(std::move(stored));
  }
  const auto& [storage, place] = *listing.indexes;
  ARROW_RETURN_NOT_OK(SetIndexAccess(place, listing.data.files, AccessChange::kNarrow));
  ARROW_ASSIGN_OR_RAISE(const auto lock, Lock(*listing.indexes, Disk::LockMode::kShared));
  if (!source_.index_dir.empty())
    ARROW_RETURN_NOT_OK(MarkDataRoot(*listing.indexes, context_.counters));
  ARROW_RETURN_NOT_OK(AddIndexes({storage, place.path}, added, quiet_, options_));
  return UpdateBesidePurges(std::move(listing), /*only_listed=*/false, added);
}

arrow::Result<UpdateSummary> FileIndexes::Update() {
  if (options_.purge) return PurgeEverywhere();
  // A folder without files is more likely a missing mount than a reason to forget them all.
  ARROW_ASSIGN_OR_RAISE(FileStore::Listing listing, List(/*choose=*/false, /*allow_empty=*/false));
  ARROW_RETURN_NOT_OK(CheckPartitions(listing.data));
  const std::pair seen(listing.data.digest, DigestListing(listing.indexes->place.files));
  const auto now = std::chrono::steady_clock::now();
  // With time, replaced packs become due for removal.
  if (settled_ == seen && now - settled_at_ < options_.grace_period) return UpdateSummary();

  const bool only_listed = IsPart(listing);
  const arrow::Status matched = CheckSomeMatch(listing.data);
  ARROW_ASSIGN_OR_RAISE(const auto lock, Lock(*listing.indexes, Disk::LockMode::kShared));
  ARROW_ASSIGN_OR_RAISE(UpdateSummary summary,
                        UpdateBesidePurges(std::move(listing), only_listed, {}));
  // The condition may name a partition that was removed, so that the packs forget it.
  if (!matched.ok() && summary.files_forgotten == 0) context_.Warn(matched.message());
  options_.check_packs = options_.rehash_files = false;
  settled_ = seen;
  settled_at_ = now;
  return summary;
}

bool FileIndexes::IsPart(const FileStore::Listing& listing) const {
  return names_root_ && (!listing.data.passed_over.empty() ||
                         listing.data.root != listing.indexes->place.data_root);
}

arrow::Result<UpdateSummary> FileIndexes::PurgeEverywhere() {
  const std::span index_dirs(&source_.index_dir, source_.index_dir.empty() ? 0 : 1);
  ARROW_ASSIGN_OR_RAISE(
      const std::vector<PurgeTarget> targets,
      FindPurgeTargets(store_.storage(), source_, index_dirs, context_.counters, partitions_));
  // The listing says why there are none: the path is wrong, or has no indexes.
  if (targets.empty()) ARROW_RETURN_NOT_OK(List(/*choose=*/false, /*allow_empty=*/true));
  return PurgeIndexes(store_, targets, given_options_, context_);
}

arrow::Result<UpdateSummary> FileIndexes::Purge(IndexHome home, bool includes_other_files) {
  ARROW_ASSIGN_OR_RAISE(const auto lock, Lock(home, Disk::LockMode::kExclusive));
  if (!lock) ARROW_RETURN_NOT_OK(AnnouncePurge({home.storage, home.place.path}, quiet_));
  fixed_home_ = std::move(home);
  ARROW_ASSIGN_OR_RAISE(FileStore::Listing listing, List(/*choose=*/false, /*allow_empty=*/true));
  ARROW_RETURN_NOT_OK(CheckPartitions(listing.data));
  const bool only_listed = !includes_other_files && IsPart(listing);
  const arrow::Status matched = CheckSomeMatch(listing.data);
  ARROW_ASSIGN_OR_RAISE(UpdateSummary summary,
                        UpdateBesidePurges(std::move(listing), only_listed, {}));
  if (!matched.ok() && summary.files_forgotten == 0) context_.Warn(matched.message());
  // Otherwise a loss of power could bring the removed packs back.
  if (lock) ARROW_RETURN_NOT_OK(LocalDisk()->SyncFolder(fixed_home_->place.path));
  return summary;
}

arrow::Result<UpdateSummary> FileIndexes::UpdateBesidePurges(FileStore::Listing listing,
                                                             bool only_listed,
                                                             std::span<const StoredIndex> added) {
  IndexHome home = *listing.indexes;
  // The packs of the whole table are more to read than some partitions are.
  if (only_listed && !options_.rehash_files) options_.check_packs = false;
  const IndexPlace place{home.place.path, home.place.data_root};
  UpdateSummary summary;
  ARROW_RETURN_NOT_OK(
      Run(std::move(listing), only_listed, added,
          [&](const IndexLocation& location, const IndexedData& data) -> arrow::Status {
            ARROW_RETURN_NOT_OK(SetIndexAccess(place, data.files, AccessChange::kNarrow));
            ARROW_ASSIGN_OR_RAISE(summary, UpdateIndexes(location, data, context_, options_));
            if (summary.knows_only_listed && !only_listed) {
              ARROW_RETURN_NOT_OK(SetIndexAccess(place, data.files, AccessChange::kMatch));
            }
            if (!options_.rehash_files) return arrow::Status::OK();
            for (const FileInfo& file : data.files) store_.stale_files()->MarkReverified(file);
            return arrow::Status::OK();
          }));

  const auto is_new = [&](const std::string& notice) {
    return std::ranges::count(home.place.files, notice, &FileInfo::path) == 0;
  };
  if (std::ranges::none_of(summary.purge_notices, is_new)) return summary;

  UpdateOptions options = given_options_;
  options.purge = true;
  options.check_packs = options.rehash_files = false;
  FileIndexes again(store_, source_, std::move(options), context_, cluster_);
  again.partitions_ = partitions_;
  again.fixed_home_ = std::move(home);
  ARROW_ASSIGN_OR_RAISE(FileStore::Listing now, again.List(/*choose=*/false, /*allow_empty=*/true));
  ARROW_ASSIGN_OR_RAISE(const UpdateSummary more,
                        again.UpdateBesidePurges(std::move(now), /*only_listed=*/false, {}));
  return summary += more;
}

arrow::Status FileIndexes::Drop(std::string_view name) {
  ARROW_ASSIGN_OR_RAISE(const FileStore::Listing listing,
                        List(/*choose=*/false, /*allow_empty=*/true));
  const auto& [storage, place] = *listing.indexes;
  ARROW_ASSIGN_OR_RAISE(const auto lock, Lock(*listing.indexes, Disk::LockMode::kShared));
  const arrow::Status status = DropIndex({storage, place.path}, name, context_);
  store_.DistrustListings();
  return status;
}

arrow::Result<std::vector<std::string>> FileIndexes::Verify() {
  std::vector<std::string> problems;
  ARROW_ASSIGN_OR_RAISE(FileStore::Listing listing, List(/*choose=*/false, /*allow_empty=*/false));
  ARROW_RETURN_NOT_OK(
      Run(std::move(listing), /*only_listed=*/false, {},
          [&](const IndexLocation& location, const IndexedData& data) {
            return VerifyIndexes(location, data, context_, options_).Value(&problems);
          }));
  return problems;
}

}  // namespace hayfork
