#include "core/snapshot/folder/file_store.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/names.h"
#include "core/snapshot/folder/unlisted_partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

constexpr size_t kMostTrustedListings = 64;
constexpr size_t kMostKnownTables = 1024;
/// Beyond this many partitions that no pack knows, one listing of everything is cheaper.
constexpr size_t kMostUnknownPartitions = 16;
/// These approximate the memory of an open table, with its packs' tables of files.
constexpr int64_t kBytesPerTable = 64 << 10;
constexpr int64_t kBytesPerFile = 512;
constexpr int64_t kBytesPerGroup = 64;

/// Returns a key that is equal for sources that mean the same table.
arrow::Result<std::string> KeyOf(const FileSource& source, Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const auto files, storage.For(source.paths[0], source.storage_options));
  std::string key =
      fmt::format("table {} {} {} {} {} {:?} {:?}", fmt::ptr(files.get()), source.hive_partitioning,
                  source.with_filename, source.with_row_number, source.skip_unreadable,
                  source.extension, source.index_dir);
  for (const std::string& name : source.metadata_columns) key += " " + name;
  for (const std::string& path : source.paths) {
    ARROW_ASSIGN_OR_RAISE(const std::string normal, NormalizePath(path));
    key.append(1, '\0').append(path).append(1, '\0').append(normal);
  }
  return key;
}

bool MayLeaveOutPartitions(const FileSource& source) {
  return source.hive_partitioning && source.paths.size() == 1;
}

/// Returns the first of `paths`, which are relative to `root`, that is still a file.
arrow::Result<FileInfo> FirstThatExists(FileSystem& storage, const std::string& root,
                                        std::span<const std::string> paths, IoCounters& counters) {
  for (const std::string& path : paths) {
    ARROW_ASSIGN_OR_RAISE(FileInfo file, storage.Stat(JoinPath(root, path), counters));
    if (file.type == FileInfo::kFile) return file;
  }
  return FileInfo();
}

void HintAtUpdate(const FileSource& source, const FolderTable& table, const ReadContext& context) {
  const int64_t files = std::ssize(table.layout().files());
  int64_t covered = files;
  for (const CoveredIndex& index : table.coverage()) covered = std::min(covered, index.files);
  if (covered == files) return;
  context.Warn(fmt::format(
      "{} of the {} files of \"{}\" {} not indexed yet, and will be scanned; run: hayfork index "
      "update {}{}",
      files - covered, files, source.Name(), files - covered == 1 ? "is" : "are",
      source.paths.size() == 1 ? ShellWord(source.paths[0]) : "PATH",
      source.index_dir.empty() ? "" : " --index-dir " + ShellWord(source.index_dir)));
}

}  // namespace

std::shared_ptr<const ReadContext> FileStore::NewContext(std::function<bool()> is_cancelled) {
  struct Owner {
    Owner(std::shared_ptr<FileStore> lender, std::function<bool()> cancelled)
        : store(std::move(lender)),
          context{counters, store->cache_, store->on_warning_, std::move(cancelled)} {}

    std::shared_ptr<FileStore> store;
    IoCounters counters;
    ReadContext context;
  };
  const auto owner = std::make_shared<Owner>(shared_from_this(), std::move(is_cancelled));
  return {owner, &owner->context};
}

arrow::Result<FileStore::Listing> FileStore::List(const FileSource& source,
                                                  const FileSetOptions& options,
                                                  const ReadContext& context) {
  IoCounters& counters = context.counters;
  Listing listing;
  ARROW_ASSIGN_OR_RAISE(listing.storage, storage_.For(source.paths[0], source.storage_options));
  FileSystem& files = *listing.storage;
  const auto list_data = [&] {
    return ListFileSet(files, source.paths, options, counters).Value(&listing.data);
  };
  const auto list_indexes = [&](std::string_view root) {
    return FindIndexHome(storage_, source, root, counters).Value(&listing.indexes);
  };
  std::string guessed_root;
  if (files.is_remote()) {
    ARROW_ASSIGN_OR_RAISE(guessed_root, ExpectedRoot(files, source.paths, counters));
    ARROW_RETURN_NOT_OK(ForEachConcurrently(files, 2, [&](int64_t task) {
      if (task == 0) return list_data();
      ARROW_RETURN_NOT_OK(list_indexes(guessed_root));
      if (options.partitions.empty() || !listing.indexes) return arrow::Status::OK();
      // The walk through the partitions leaves time to bring the packs' heads into the cache.
      return listing.indexes->OpenPacks(Quiet(context)).status();
    }));
  } else {
    ARROW_RETURN_NOT_OK(list_data());
  }
  if (guessed_root != listing.data.root) ARROW_RETURN_NOT_OK(list_indexes(listing.data.root));
  return listing;
}

arrow::Result<std::shared_ptr<const FileLayout>> FileStore::BuildLayout(
    Listing& listing, const std::function<bool(const std::string&)>& is_unlisted,
    bool skip_unreadable, const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(auto layout,
                        FileLayout::Make(listing.storage, std::exchange(listing.data.files, {}),
                                         listing.indexes, stale_files_, context, skip_unreadable));
  if (!is_unlisted || !listing.indexes) return layout;

  const std::string& root = listing.indexes->place.data_root;
  std::set<std::string_view> known;
  for (const SchemaUse& use : layout->schemas()) known.insert(use.schema->Serialize());
  const auto wanted = [&](std::string_view path) { return is_unlisted(JoinPath(root, path)); };
  ARROW_ASSIGN_OR_RAISE(auto others,
                        layout->indexes()->PathsOfOtherSchemas(known, wanted, context));
  if (known.size() + others.size() > 1) {
    // The order of the columns follows from each schema's first file.
    ARROW_ASSIGN_OR_RAISE(others, layout->indexes()->PathsOfOtherSchemas({}, wanted, context));
    for (std::vector<std::string>& paths : others) std::ranges::sort(paths);
  }
  std::vector<FileInfo> files(others.size());
  ARROW_RETURN_NOT_OK(ForEachConcurrently(*listing.storage, std::ssize(others), [&](int64_t i) {
    return FirstThatExists(*listing.storage, root, others[i], context.counters).Value(&files[i]);
  }));
  listing.lacks_schema =
      std::erase_if(files, [](const FileInfo& file) { return file.type != FileInfo::kFile; }) > 0;
  if (files.empty()) return layout;
  for (const std::string& warning : layout->skipped()) context.Warn(warning);
  files.insert(files.end(), layout->files().begin(), layout->files().end());
  std::ranges::sort(files, {}, &FileInfo::path);
  files.erase(std::ranges::unique(files, {}, &FileInfo::path).begin(), files.end());
  return FileLayout::Make(listing.storage, std::move(files), listing.indexes, stale_files_, context,
                          skip_unreadable);
}

arrow::Result<std::shared_ptr<const FolderTable>> FileStore::Open(
    const FileSource& source, std::chrono::duration<double> trust, const ReadContext& context) {
  Request request{source, trust};
  ARROW_ASSIGN_OR_RAISE(request.key, KeyOf(source, storage_));
  return OpenPartitions(request, {}, context);
}

arrow::Result<std::shared_ptr<const FolderSnapshot>> FileStore::OpenSnapshot(
    const FileSource& source, std::chrono::duration<double> trust, bool expects_filter,
    const ReadContext& context) {
  Request request{source, trust};
  ARROW_ASSIGN_OR_RAISE(request.key, KeyOf(source, storage_));
  std::shared_ptr<const FolderOutline> outline;
  bool is_new = false;
  {
    const std::scoped_lock lock(mutex_);
    const auto known = outlines_.find(request.key);
    is_new = known == outlines_.end();
    if (!is_new) outline = known->second;
  }
  if (is_new && expects_filter && MayLeaveOutPartitions(source)) {
    ARROW_ASSIGN_OR_RAISE(
        request.begun,
        List(source, {.extension = source.extension, .stops_at_partitions = true}, context));
    if (const Listing& begun = *request.begun; begun.data.top && begun.indexes) {
      ARROW_ASSIGN_OR_RAISE(outline, RecallOutline(source, begun.data, *begun.indexes, context));
    }
  }
  if (!outline) {
    ARROW_ASSIGN_OR_RAISE(auto table, OpenPartitions(request, {}, context));
    return std::make_shared<const FolderSnapshot>(std::move(table));
  }
  request.expected_rows = outline->rows;
  return std::make_shared<const FolderSnapshot>(
      std::move(outline),
      [store = shared_from_this(), request = std::move(request)](const PartitionMatcher& partitions,
                                                                 const ReadContext& later) mutable {
        return store->OpenPartitions(request, partitions, later);
      });
}

arrow::Result<std::shared_ptr<const FolderTable>> FileStore::OpenPartitions(
    Request& request, const PartitionMatcher& partitions, const ReadContext& context) {
  Trusted fresh{.listed = std::chrono::steady_clock::now(), .stale_files = stale_files_->count()};
  const bool trusts = request.trust.count() > 0;
  const auto key_of_part = [&] { return request.key + '\0' + partitions.key(); };
  if (trusts) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& choice : {request.key, key_of_part()}) {
      const auto held = trusted_.find(choice);
      if (held == trusted_.end() || held->second.stale_files != fresh.stale_files ||
          fresh.listed - held->second.listed >= request.trust)
        continue;
      fresh.table = held->second.table;
    }
  }
  if (!fresh.table) {
    ARROW_ASSIGN_OR_RAISE(fresh.table, ListTable(request, partitions, context));
    if (trusts) {
      const std::scoped_lock lock(mutex_);
      if (trusted_.size() >= kMostTrustedListings) trusted_.clear();
      trusted_[fresh.table->is_partial() ? key_of_part() : request.key] = fresh;
    }
  }
  KeepOutline(request, *fresh.table);
  for (const std::string& warning : fresh.table->layout().skipped()) context.Warn(warning);
  return fresh.table;
}

void FileStore::KeepOutline(const Request& request, const FolderTable& table) {
  const IndexFolder* packs = table.layout().indexes();
  const bool is_large = packs != nullptr && packs->CountKnownFiles() > kMostFilesListedInFull;
  const std::scoped_lock lock(mutex_);
  if (outlines_.size() >= kMostKnownTables) outlines_.clear();
  std::shared_ptr<const FolderOutline>& kept = outlines_[request.key];
  if (kept && kept->version == table.version()) return;
  kept = nullptr;
  if (!is_large || !MayLeaveOutPartitions(request.source)) return;
  FolderOutline outline = FolderOutline::Of(request.source, table);
  if (table.is_partial()) outline.rows = std::max(outline.rows, request.expected_rows);
  if (std::ranges::any_of(outline.partitions, [](const auto& field) { return field != nullptr; }))
    kept = std::make_shared<const FolderOutline>(std::move(outline));
}

void FileStore::DistrustListings() {
  const std::scoped_lock lock(mutex_);
  trusted_.clear();
  outlines_.clear();
}

arrow::Result<std::shared_ptr<const FolderTable>> FileStore::MakeTable(
    const FileSource& source, Listing& listing, const std::string& version,
    std::vector<std::string>* unknown, const ReadContext& context) {
  FileSet& data = listing.data;
  if (data.passed_over.empty()) {
    ARROW_ASSIGN_OR_RAISE(auto layout, BuildLayout(listing, {}, source.skip_unreadable, context));
    return FolderTable::Make(source, data, std::move(layout), version);
  }
  if (!listing.indexes) return nullptr;
  ARROW_ASSIGN_OR_RAISE(UnlistedPartitions unlisted,
                        RecallUnlisted(*listing.storage, data, *listing.indexes, context));
  *unknown = std::move(unlisted.unknown);
  if (!unlisted.partition_samples) return nullptr;
  data.partition_samples = *std::move(unlisted.partition_samples);
  const auto is_unlisted = [&](const std::string& path) {
    return data.PassedOver(path) != nullptr && data.would_take(path);
  };
  ARROW_ASSIGN_OR_RAISE(auto layout,
                        BuildLayout(listing, is_unlisted, source.skip_unreadable, context));
  if (listing.lacks_schema || layout->types_depend_on_contents()) return nullptr;
  return FolderTable::Make(source, data, std::move(layout), version);
}

arrow::Result<std::shared_ptr<const FolderTable>> FileStore::ListTable(Request& request,
                                                                       PartitionMatcher partitions,
                                                                       const ReadContext& context) {
  const FileSource& source = request.source;
  const uint64_t stale_files = stale_files_->count();
  const auto cache_key = [&](std::string_view version) {
    return fmt::format("{} {}", request.key, version);
  };
  FileSetOptions options{.extension = source.extension, .partitions = std::move(partitions)};
  std::vector<std::string>& unknown = options.must_list;
  std::shared_ptr<const FolderTable> table;
  // It lists the partitions that may match; then also those that no pack knows; then all.
  while (!table) {
    Listing listing;
    if (!request.begun) {
      ARROW_ASSIGN_OR_RAISE(listing, List(source, options, context));
    } else if (request.begun->data.top) {
      listing = {.storage = request.begun->storage, .indexes = request.begun->indexes};
      ARROW_ASSIGN_OR_RAISE(listing.data, FinishFileSet(*listing.storage, request.begun->data,
                                                        options, context.counters));
    } else {
      listing = *std::exchange(request.begun, std::nullopt);
    }
    const ListingDigest indexes =
        listing.indexes ? DigestListing(listing.indexes->place.files) : ListingDigest{};
    const std::string version = fmt::format(
        "{} {:x} {:x}", stale_files, fmt::join(listing.data.digest, " "), fmt::join(indexes, " "));
    if (auto held = cache_.Find<FolderTable>(cache_key(version))) return held;
    const bool widened = !std::exchange(unknown, {}).empty();
    ARROW_ASSIGN_OR_RAISE(table, MakeTable(source, listing, version, &unknown, context));
    if (widened || unknown.empty() || unknown.size() > kMostUnknownPartitions)
      options.partitions = {};
  }

  HintAtUpdate(source, *table, context);
  const FileLayout& layout = table->layout();
  cache_.Insert(cache_key(table->version()), table,
                kBytesPerTable + kBytesPerFile * std::ssize(layout.files()) +
                    kBytesPerGroup * std::ssize(layout.groups()));
  return table;
}

}  // namespace hayfork
