#include "core/indexing/cluster.h"

#include <set>
#include <unordered_set>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/even_runs.h"

namespace hayfork {
namespace {

constexpr size_t kMostFootersPerTask = 4096;
/// A worker's reply has one of these for each file.
enum SchemaNews : char { kSeenBefore = '=', kNewSchema = '+', kLeftOut = '-' };

/// Returns the places of the files that no pack knows. Among the others, it marks in `news` the
/// first file of each schema.
arrow::Result<std::vector<size_t>> RecallSchemas(const FileStore::Listing& listing,
                                                 const ReadContext& context, std::string* news) {
  const IndexHome& home = *listing.indexes;
  ARROW_ASSIGN_OR_RAISE(const auto packs, home.OpenPacks(Quiet(context)));
  ARROW_ASSIGN_OR_RAISE(const auto coverage,
                        packs->Cover(home.place.data_root, listing.data.files, Quiet(context)));
  std::vector<size_t> unknown;
  std::unordered_set<std::string_view> seen;
  for (size_t i = 0; i < listing.data.files.size(); ++i) {
    if (const std::optional<KnownFile> known = coverage->file(i); !known) {
      unknown.push_back(i);
    } else if (seen.insert(known->schema).second) {
      (*news)[i] = kNewSchema;
    }
  }
  return unknown;
}

}  // namespace

arrow::Result<SchemaSample> SampleSchemasOn(const Cluster& cluster,
                                            const FileStore::Listing& listing, bool skip_unreadable,
                                            const ReadContext& context) {
  const std::vector<FileInfo>& files = listing.data.files;
  std::string news(files.size(), kSeenBefore);
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> unknown, RecallSchemas(listing, context, &news));
  const auto runs =
      EvenRuns(std::vector<int64_t>(unknown.size(), 1), cluster.workers, kMostFootersPerTask);
  std::vector<std::string> tasks;
  for (const auto& [begin, end] : runs) {
    TableSlice slice{.root = listing.data.root, .skip_unreadable = skip_unreadable};
    for (size_t i = begin; i < end; ++i) slice.files.push_back(files[unknown[i]]);
    tasks.push_back(slice.Encode());
  }
  if (!tasks.empty()) {
    ARROW_ASSIGN_OR_RAISE(tasks, cluster.run(std::move(tasks)));
  }

  std::set<std::string_view> seen;
  for (size_t task = 0; task < runs.size(); ++task) {
    ByteReader in(tasks[task]);
    for (size_t i = runs[task].first; i < runs[task].second; ++i) {
      char& own = news[unknown[i]] = static_cast<char>(in.Number());
      if (own == kNewSchema && !seen.insert(in.String()).second) own = kSeenBefore;
    }
    for (size_t left = in.Count(); left > 0; --left) context.Warn(std::string(in.String()));
    if (!in.done()) return Invalid("a worker's reply is malformed");
  }
  SchemaSample sample;
  for (size_t i = 0; i < files.size(); ++i) {
    if (news[i] == kNewSchema) sample.samples.push_back(files[i]);
    if (news[i] != kLeftOut) sample.files.push_back(files[i]);
  }
  if (sample.files.empty() && !files.empty()) {
    return Invalid(
        "the workers can read none of the files of \"{}\" as they were listed; they must all see "
        "the same storage under the same path",
        listing.data.root);
  }
  // Where the files' contents decide a type, one file of each schema cannot show which.
  ARROW_ASSIGN_OR_RAISE(const auto layout,
                        FileLayout::Make(listing.storage, sample.samples, listing.indexes,
                                         std::make_shared<StaleFiles>(), Quiet(context)));
  if (layout->types_depend_on_contents()) sample.samples = sample.files;
  return sample;
}

std::string DescribeSchemas(const TableSlice& slice, const FileLayout& layout) {
  ByteWriter out;
  size_t place = 0;
  size_t schemas = 0;
  for (const FileInfo& file : slice.files) {
    if (place == layout.files().size() || layout.files()[place].path != file.path) {
      out.Number(kLeftOut);
    } else if (layout.schema_of(place++) < schemas) {
      out.Number(kSeenBefore);
    } else {
      out.Number(kNewSchema);
      out.String(layout.schemas()[schemas++].schema->Serialize());
    }
  }
  std::vector<std::string> warnings(layout.skipped().begin(), layout.skipped().end());
  if (const size_t changed = slice.files.size() - place - warnings.size(); changed > 0) {
    warnings.push_back(fmt::format(
        "a worker found {} of the files changed or gone, and left them for the next update",
        changed));
  }
  out.Number(warnings.size());
  for (const std::string& warning : warnings) out.String(warning);
  return out.Take();
}

arrow::Result<std::shared_ptr<const FileLayout>> BuildSliceLayout(
    FileStore& store, const StorageOptions& storage_options, const TableSlice& slice,
    const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto storage, store.storage().For(slice.root, storage_options));
  for (std::vector<FileInfo> files = slice.files;;) {
    const auto stale_files = std::make_shared<StaleFiles>();
    auto layout = FileLayout::Make(storage, files, std::nullopt, stale_files, context,
                                   slice.skip_unreadable, &slice.schemas);
    if (!IsChangedFile(layout.status())) return layout;
    // One pass finds them all, where each new layout would stop at the next.
    std::vector<FileInfo> now(files.size());
    ARROW_RETURN_NOT_OK(ForEachConcurrently(*storage, std::ssize(files), [&](int64_t i) {
      return storage->Stat(files[i].path, context.counters).Value(&now[i]);
    }));
    std::vector<FileInfo> kept;
    for (size_t i = 0; i < files.size(); ++i) {
      if (now[i].identity == files[i].identity && !stale_files->Find(files[i]))
        kept.push_back(files[i]);
    }
    if (kept.size() == files.size()) return layout;
    files = std::move(kept);
  }
}

}  // namespace hayfork
