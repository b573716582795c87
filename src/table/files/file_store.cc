#include "table/files/file_store.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "io/path.h"

namespace hayfork {
namespace {

constexpr size_t kMostTrustedListings = 64;
/// About what an open table holds, with its packs' tables of files.
constexpr int64_t kBytesPerTable = 64 << 10;
constexpr int64_t kBytesPerFile = 512;
constexpr int64_t kBytesPerGroup = 64;

/// Equal for sources that mean the same table.
arrow::Result<std::string> KeyOf(const FileSource& source, const FileSystem& storage) {
  std::string key =
      fmt::format("table {} {} {} {:?} {:?}", fmt::ptr(&storage), source.hive_partitioning,
                  source.with_filename, source.extension, source.index_dir);
  for (const std::string& path : source.paths) {
    ARROW_ASSIGN_OR_RAISE(const std::string normal, NormalizePath(path));
    key.append(1, '\0').append(path).append(1, '\0').append(normal);
  }
  return key;
}

void HintAtUpdate(const FileSource& source, const FilesTable& table, const ReadContext& context) {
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

arrow::Result<FileStore::Listing> FileStore::List(const FileSource& source, IoCounters& counters,
                                                  bool allow_empty) {
  Listing listing;
  ARROW_ASSIGN_OR_RAISE(listing.storage, storage_.For(source.paths[0], source.s3));
  FileSystem& files = *listing.storage;
  const auto list_data = [&] {
    return ListFileSet(files, source.paths,
                       {.extension = source.extension, .allow_empty = allow_empty}, counters)
        .Value(&listing.data);
  };
  const auto list_indexes = [&](std::string_view root) {
    return FindIndexHome(storage_, source, root, counters).Value(&listing.indexes);
  };
  std::string guessed_root;
  if (files.is_remote()) {
    ARROW_ASSIGN_OR_RAISE(guessed_root, ExpectedRoot(files, source.paths, counters));
    ARROW_RETURN_NOT_OK(ForEachConcurrently(files, 2, [&](int64_t task) {
      return task == 0 ? list_data() : list_indexes(guessed_root);
    }));
  } else {
    ARROW_RETURN_NOT_OK(list_data());
  }
  if (guessed_root != listing.data.root) ARROW_RETURN_NOT_OK(list_indexes(listing.data.root));
  return listing;
}

arrow::Result<std::shared_ptr<const FilesTable>> FileStore::Open(
    const FileSource& source, std::chrono::duration<double> trust, const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto files, storage_.For(source.paths[0], source.s3));
  ARROW_ASSIGN_OR_RAISE(std::string key, KeyOf(source, *files));
  if (trust.count() <= 0) return OpenListed(source, std::move(key), context);

  Trusted fresh{.listed = std::chrono::steady_clock::now(), .suspects = suspects_->count()};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto held = trusted_.find(key); held != trusted_.end() &&
                                              held->second.suspects == fresh.suspects &&
                                              fresh.listed - held->second.listed < trust) {
      return held->second.table;
    }
  }
  ARROW_ASSIGN_OR_RAISE(fresh.table, OpenListed(source, key, context));
  const std::scoped_lock lock(mutex_);
  if (trusted_.size() >= kMostTrustedListings) trusted_.clear();
  return (trusted_[key] = std::move(fresh)).table;
}

void FileStore::DistrustListings() {
  const std::scoped_lock lock(mutex_);
  trusted_.clear();
}

arrow::Result<std::shared_ptr<const FilesTable>> FileStore::OpenListed(const FileSource& source,
                                                                       std::string key,
                                                                       const ReadContext& context) {
  const uint64_t suspects = suspects_->count();
  ARROW_ASSIGN_OR_RAISE(Listing listing, List(source, context.counters));
  const ListingDigest indexes =
      listing.indexes ? DigestListing(listing.indexes->place.files) : ListingDigest{};
  fmt::format_to(std::back_inserter(key), " {} {:x} {:x}", suspects,
                 fmt::join(listing.data.digest, " "), fmt::join(indexes, " "));
  if (auto held = cache_.Find<FilesTable>(key)) return held;

  ARROW_ASSIGN_OR_RAISE(const auto layout,
                        FileLayout::Make(std::move(listing.storage), std::move(listing.data.files),
                                         listing.indexes, suspects_, context));
  ARROW_ASSIGN_OR_RAISE(auto table, FilesTable::Make(source, listing.data.root, layout));
  HintAtUpdate(source, *table, context);
  cache_.Insert(std::move(key), table,
                kBytesPerTable + kBytesPerFile * std::ssize(layout->files()) +
                    kBytesPerGroup * std::ssize(layout->groups()));
  return table;
}

}  // namespace hayfork
