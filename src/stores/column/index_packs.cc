#include "stores/column/index_packs.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/index/pack/packed_index.h"
#include "core/index/pack/update/assemble.h"
#include "core/index/pack/update/build.h"
#include "core/index/pack/update/verify.h"
#include "stores/column/portion_snapshot.h"

namespace hayfork {
namespace {

/// A job that writes to a table's folder.
class FolderJob {
 public:
  FolderJob(TableFiles& files, const WriteContext& context)
      : files_(files),
        location_{files.shared_from_this(), files.home()->folder()},
        job_(location_, *context.io, OptionsOf(context)) {}

  packs::Job& job() { return job_; }
  /// The name of the pack that the job writes.
  const packs::FileName& name() const { return name_; }

  /// Opens the pack and makes it one of the table's files. Call this once the pack is committed.
  arrow::Result<PackPtr> Adopt(std::span<const PortionPtr> portions, const ReadContext& context) {
    const std::string path = job_.PathOf(name_);
    ARROW_ASSIGN_OR_RAISE(const FileInfo info, files_.Stat(path, context.counters));
    auto file = std::make_shared<const OwnedFile>(files_.shared_from_this(),
                                                  path.substr(path.rfind('/') + 1), info.size);
    std::vector<std::string> ids;
    ids.reserve(portions.size());
    for (const PortionPtr& portion : portions) ids.push_back(portion->file->id());
    ARROW_ASSIGN_OR_RAISE(PackPtr pack,
                          PortionPack::Open(std::move(file), std::move(ids), context));
    if (!pack->pack) return arrow::Status::IOError(pack->fault);
    return pack;
  }

 private:
  static UpdateOptions OptionsOf(const WriteContext& context) {
    return {.memory_bytes = context.memory_bytes / 2,
            .threads = context.threads,
            .on_progress = [&context](const UpdateProgress& progress) {
              context.Report("indexing", progress.done_bytes, progress.total_bytes);
            }};
  }

  TableFiles& files_;
  const IndexLocation location_;
  packs::Job job_;
  const packs::FileName name_{TableFiles::NewId(), packs::FileName::kPack};
};

}  // namespace

/// Presents portions as a PackSource. A portion has its own maps and checksum, so a pack stores
/// neither.
class PackWork::Source final : public PackSource {
 public:
  Source(const PackWork& work, const ReadContext& context) : work_(work), context_(context) {}

  arrow::Result<IndexDefinition> Define(const StoredIndex&) override { return work_.index_; }
  arrow::Result<FileContent> Identify(const FileInfo&) override { return FileContent(); }
  arrow::Result<FileDescription> Describe(const FileInfo& file) override {
    return FileDescription{.row_groups = PortionAt(file).group_rows};
  }
  arrow::Result<std::string> MapRowGroup(const FileInfo&, const FileDescription&, size_t) override {
    return "";
  }

  arrow::Status ReadRowGroup(const FileInfo& file, const FileDescription&, size_t row_group,
                             std::span<const int> columns, const BatchSink& sink) override {
    const Portion& portion = PortionAt(file);
    ARROW_ASSIGN_OR_RAISE(OpenGroup group, OpenPortionGroup(portion, row_group, work_.table_,
                                                            {.parallel = false}, context_));
    GroupReader reader(group, RowSet({0, portion.group_rows[row_group]}), columns);
    while (!reader.done()) {
      ARROW_ASSIGN_OR_RAISE(const GroupBatch batch, reader.Next());
      ARROW_RETURN_NOT_OK(sink(*batch.values));
    }
    return arrow::Status::OK();
  }

 private:
  const Portion& PortionAt(const FileInfo& file) const {
    const size_t name = file.path.rfind('/') + 1;
    return *work_.Find(file.path.substr(name, file.path.find('.', name) - name))->portion;
  }

  const PackWork& work_;
  const ReadContext& context_;
};

arrow::Result<PackPtr> PortionPack::Open(std::shared_ptr<const OwnedFile> file,
                                         std::vector<std::string> portions,
                                         const ReadContext& context) {
  auto opened = std::make_shared<PortionPack>(PortionPack{std::move(file), std::move(portions)});
  const OwnedFile& owned = *opened->file;
  const auto open = [&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(
        packs::Pack pack,
        packs::Pack::Open({owned.files().shared_from_this(), owned.info()}, owned.id(), context));
    if (pack.head().sections.size() != 1 ||
        std::cmp_not_equal(pack.head().files, opened->portions.size())) {
      return packs::Damaged("it is not the pack that the table names");
    }
    ARROW_ASSIGN_OR_RAISE(opened->layout, pack.LoadLayout(context));
    opened->pack = std::move(pack);
    return arrow::Status::OK();
  };
  const arrow::Status status = open();
  if (!packs::IsUnusable(status)) ARROW_RETURN_NOT_OK(status);
  if (!status.ok()) {
    opened->fault = packs::DescribeUnusable(
        owned.info().path,
        IsChangedFile(status) ? packs::Damaged("it is missing, or cut short") : status);
  }
  return opened;
}

PackWork::PackWork(const TableDefinition& table, const IndexDefinition& index,
                   const std::string& index_id, std::span<const PortionPtr> portions)
    : table_(table),
      index_(index),
      stored_(StoredIndex::Of(index, *table.schema, ColumnTableSizes(table).fragment_rows,
                              table.FieldIds())) {
  stored_.id = index_id;
  label_ = packs::SectionLabel::For(stored_, index);
  RowId row = 0;
  for (const PortionPtr& portion : portions) {
    places_[portion->file->id()] = {portion, std::exchange(row, row + portion->rows())};
    table_bytes_ += portion->file->info().size;
  }
}

const PackWork::Place* PackWork::Find(const std::string& portion_id) const {
  const auto found = places_.find(portion_id);
  return found == places_.end() ? nullptr : &found->second;
}

std::vector<PortionPtr> PackWork::PortionsOf(const PortionPack& pack) const {
  std::vector<PortionPtr> portions;
  for (const std::string& id : pack.portions) {
    if (const Place* place = Find(id)) portions.push_back(place->portion);
  }
  return portions;
}

int64_t PackWork::LiveRows(const PortionPack& pack) const {
  int64_t rows = 0;
  for (const PortionPtr& portion : PortionsOf(pack)) rows += portion->rows();
  return rows;
}

double PackWork::LiveFraction(const PortionPack& pack) const {
  const int64_t rows = LiveRows(pack);
  if (!pack.layout) return rows > 0 ? 1 : 0;
  return static_cast<double>(rows) / static_cast<double>(pack.layout->rows());
}

std::shared_ptr<const Index> PackWork::MakeIndex(std::span<const PackPtr> packs) const {
  std::map<std::string, Place> uncovered = places_;
  std::vector<packs::PlacedSection> shares;
  for (const PackPtr& held : packs) {
    const packs::SectionEntry* section = held->pack ? held->pack->FindSection(label_) : nullptr;
    if (section == nullptr) continue;
    packs::PlacedSection& share = shares.emplace_back(packs::PlacedSection{
        *held->pack, section, held->layout, {*held->layout, stored_.fragment_rows}});
    for (size_t i = 0; i < held->portions.size(); ++i) {
      const auto place = uncovered.find(held->portions[i]);
      if (place == uncovered.end()) continue;
      share.Add(held->layout->RowsOf(i), place->second.first_row);
      uncovered.erase(place);
    }
  }
  std::vector<RowRange> rest;
  rest.reserve(uncovered.size());
  for (const auto& [id, place] : uncovered) {
    rest.push_back({place.first_row, place.first_row + place.portion->rows()});
  }
  return packs::MakePackedIndex(index_, std::move(shares), RowSet::Union(std::move(rest)));
}

arrow::Result<PackPtr> PackWork::Build(std::span<const PortionPtr> portions,
                                       const WriteContext& context) const {
  FolderJob out(portions.front()->file->files(), context);
  Source source(*this, out.job().context());
  std::deque<packs::ListedFile> listed;
  std::vector<packs::DescribedFile> files;
  int64_t bytes = 0;
  for (const PortionPtr& portion : portions) {
    const OwnedFile& file = *portion->file;
    listed.push_back({&file.info(), file.name()});
    files.push_back({&listed.back(), {.row_groups = portion->group_rows}});
    bytes += file.info().size;
  }
  const packs::LiveIndex live{stored_, index_, label_};
  const packs::LiveIndex* const indexes[] = {&live};
  out.job().BeginStage(UpdateProgress::kIndexing, bytes);
  ARROW_RETURN_NOT_OK(packs::BuildPack(
      out.job(), source,
      {files, indexes, table_bytes_, out.name(), [](const packs::ListedFile&) {}}));
  return out.Adopt(portions, *context.io);
}

arrow::Result<PackPtr> PackWork::MergeSections(std::span<const PackPtr> packs,
                                               const WriteContext& context) const {
  FolderJob out(packs.front()->file->files(), context);
  ARROW_ASSIGN_OR_RAISE(auto output, out.job().Create(out.name()));
  packs::PackWriter writer(std::move(output), out.name().id);
  const packs::LiveIndex live{stored_, index_, label_};
  packs::SectionRecipe recipe{&live};
  std::vector<PortionPtr> kept;
  for (const PackPtr& input : packs) {
    const packs::SectionEntry* section = input->pack ? input->pack->FindSection(label_) : nullptr;
    if (section == nullptr) return packs::Damaged("it does not hold the index");
    const packs::PackFragments fragments(*input->layout, stored_.fragment_rows);
    recipe.inputs.push_back({input->pack->OpenSection(*section, *input->layout, fragments.count(),
                                                      out.job().context())});
    for (size_t i = 0; i < input->portions.size(); ++i) {
      const Place* place = Find(input->portions[i]);
      if (place == nullptr) continue;
      const Portion& portion = *kept.emplace_back(place->portion);
      for (const int64_t rows : portion.group_rows) {
        ARROW_RETURN_NOT_OK(writer.AddRowGroup(rows, "", ""));
      }
      writer.AddFile({portion.file->name(), portion.file->info().size}, "");
      packs::KeepFile(*input->layout, fragments, i, &recipe.inputs.back().kept);
    }
  }
  ARROW_RETURN_NOT_OK(writer.EndFiles());
  ARROW_RETURN_NOT_OK(packs::WriteSections(out.job(), {&recipe, 1}, writer));
  ARROW_RETURN_NOT_OK(writer.Commit({}, out.job().Now()));
  return out.Adopt(kept, *context.io);
}

arrow::Result<PackPtr> PackWork::Merge(std::span<const PackPtr> packs,
                                       const WriteContext& context) const {
  arrow::Result<PackPtr> merged = MergeSections(packs, context);
  if (!packs::IsUnusable(merged.status())) return merged;
  std::vector<PortionPtr> portions;
  for (const PackPtr& pack : packs) std::ranges::move(PortionsOf(*pack), back_inserter(portions));
  return Build(portions, context);
}

arrow::Result<std::string> PackWork::Check(const PortionPack& pack,
                                           const WriteContext& context) const {
  const std::string& path = pack.file->info().path;
  if (!pack.pack) return pack.fault;
  // Its head is read again, since the one in memory may be sounder than the one on disk.
  FolderJob folder(pack.file->files(), context);
  ARROW_ASSIGN_OR_RAISE(const PackPtr now,
                        PortionPack::Open(pack.file, pack.portions, folder.job().context()));
  if (!now->pack) return now->fault;
  std::vector<FileInfo> files;
  for (const PortionPtr& portion : PortionsOf(pack)) files.push_back(portion->file->info());
  Source source(*this, folder.job().context());
  const IndexedData data{pack.file->files().home()->folder(), files, source};
  const packs::LiveIndex live{stored_, index_, label_};
  std::vector<std::string> problems;
  const arrow::Status status = packs::CheckPack(folder.job(), packs::DataListing(data), source,
                                                *now->pack, {&live, 1}, &problems);
  if (packs::IsUnusable(status)) return packs::DescribeUnusable(path, status);
  ARROW_RETURN_NOT_OK(status);
  if (problems.empty() && now->pack->FindSection(label_) != nullptr) return "";
  return fmt::format(R"(index "{}" in "{}" does not agree with the rows)", index_.name, path);
}

}  // namespace hayfork
