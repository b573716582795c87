#include "core/snapshot/folder/file_layout.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/parallel.h"
#include "core/snapshot/folder/type_survey.h"
#include "core/storage/digest.h"

namespace hayfork {
namespace {

/// Reading this many footers is worth a second thread.
constexpr int64_t kManyFooters = 16;

}  // namespace

arrow::Result<std::shared_ptr<const FileLayout>> FileLayout::Make(
    const std::shared_ptr<FileSystem>& storage, std::vector<FileInfo> files,
    const std::optional<IndexHome>& home, const std::shared_ptr<StaleFiles>& stale_files,
    const ReadContext& context, bool skip_unreadable, const std::vector<SchemaUse>* whole) {
  std::vector<std::string> skipped;
  while (true) {
    auto layout = std::make_shared<FileLayout>();
    layout->storage_ = storage;
    layout->stale_files_ = stale_files;
    if (whole != nullptr) layout->schemas_ = *whole;
    layout->files_ = std::exchange(files, {});
    for (const FileInfo& file : layout->files_) {
      const auto mark = stale_files->Find(file);
      layout->stale_marks_.push_back(mark ? mark->number : 0);
    }
    if (home) ARROW_RETURN_NOT_OK(layout->Cover(*home, context));
    std::vector<arrow::Status> faults(skip_unreadable ? layout->files_.size() : 0);
    ARROW_RETURN_NOT_OK(layout->NumberRows(faults, context));
    if (std::ranges::all_of(faults, &arrow::Status::ok)) {
      layout->skipped_ = std::move(skipped);
      layout->DropMisreadCoverage();
      if (whole == nullptr) {
        ARROW_ASSIGN_OR_RAISE(layout->types_depend_on_contents_,
                              SurveyTypes(*layout, layout->schemas_, context));
      }
      return layout;
    }
    for (size_t i = 0; i < faults.size(); ++i) {
      if (faults[i].ok()) {
        files.push_back(std::move(layout->files_[i]));
      } else {
        skipped.push_back(faults[i].message() + "; it is left out");
      }
    }
    if (files.empty() && whole == nullptr) return faults.front();
  }
}

bool FileLayout::IsUnreadable(size_t file, const arrow::Status& fault,
                              const ReadContext& context) const {
  if (!IsChangedFile(fault)) return fault.IsInvalid();
  // A file that is being written changes all the time.
  const auto input = storage_->Open(files_[file].path, context.counters);
  if (!input.ok()) return false;
  const arrow::Status again = ReadFooter(**input, context).status();
  return again.IsInvalid() || IsChangedFile(again);
}

arrow::Status FileLayout::Cover(const IndexHome& home, const ReadContext& context) {
  const IndexPlace& place = index_place_ = home.place;
  ARROW_ASSIGN_OR_RAISE(indexes_, home.OpenPacks(context));
  std::vector<FileInfo> disguised;
  for (size_t i = 0; i < files_.size(); ++i) {
    const auto mark = stale_marks_[i] != 0 ? stale_files_->Find(files_[i]) : std::nullopt;
    if (!mark || mark->reverified) continue;
    if (disguised.empty()) disguised = files_;
    disguised[i].identity = MakeIdentity({});
  }
  return indexes_->Cover(place.data_root, disguised.empty() ? files_ : disguised, context)
      .Value(&coverage_);
}

arrow::Status FileLayout::NumberRows(std::span<arrow::Status> faults, const ReadContext& context) {
  // Many files share a schema's bytes, at one address.
  std::unordered_map<const char*, std::shared_ptr<const FileSchema>> parsed;
  std::vector<std::shared_ptr<const FileSchema>> schemas(files_.size());
  std::vector<std::vector<int64_t>> group_rows(files_.size());
  std::vector<size_t> unknown;
  for (size_t i = 0; i < files_.size(); ++i) {
    if (const std::optional<KnownFile> known = coverage_ ? coverage_->file(i) : std::nullopt) {
      const auto [entry, fresh] = parsed.try_emplace(std::to_address(known->schema.begin()));
      if (fresh) entry->second = FileSchema::Parse(known->schema).ValueOr(nullptr);
      schemas[i] = entry->second;
      group_rows[i].assign(known->row_groups.begin(), known->row_groups.end());
    }
    if (!schemas[i] || schemas[i]->is_outdated()) unknown.push_back(i);
  }

  const auto read_footer = [&](int64_t task) -> arrow::Status {
    const size_t file = unknown[task];
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    const auto outcome = FooterOf(file, context);
    if (!outcome.ok() && !faults.empty() && IsUnreadable(file, outcome.status(), context)) {
      faults[file] = outcome.status();
      return arrow::Status::OK();
    }
    if (outcome.status().IsInvalid() && !IsChangedFile(outcome.status())) {
      return Invalid("{}; the setting skip_unreadable_files leaves such files out",
                     outcome.status().message());
    }
    ARROW_ASSIGN_OR_RAISE(const auto read, outcome);
    schemas[file] = read->footer.schema;
    group_rows[file].clear();
    for (const RowGroupMap& map : read->footer.row_groups) group_rows[file].push_back(map.rows());
    return arrow::Status::OK();
  };
  const int64_t count = std::ssize(unknown);
  ARROW_RETURN_NOT_OK(storage_->is_remote() || count < kManyFooters
                          ? ForEachConcurrently(*storage_, count, read_footer)
                          : ParallelFor(count, CoreCount(), read_footer));
  if (!std::ranges::all_of(faults, &arrow::Status::ok)) return arrow::Status::OK();

  std::unordered_map<std::string_view, size_t> numbers;
  for (const SchemaUse& use : schemas_) numbers.emplace(use.schema->Serialize(), numbers.size());
  for (size_t i = 0; i < files_.size(); ++i) {
    if (i > 0 && schemas[i] == schemas[i - 1]) {
      schema_numbers_.push_back(schema_numbers_.back());
    } else {
      const auto [entry, fresh] = numbers.try_emplace(schemas[i]->Serialize(), schemas_.size());
      if (fresh) schemas_.push_back({schemas[i], files_[i].path});
      schema_numbers_.push_back(entry->second);
    }
    if (!AddFile(group_rows[i])) {
      return Invalid("\"{}\" claims more rows than a table can have", files_[i].path);
    }
  }
  return arrow::Status::OK();
}

void FileLayout::DropMisreadCoverage() {
  if (!coverage_) return;
  std::vector<bool> is_sensitive;
  is_sensitive.reserve(schemas_.size());
  for (const SchemaUse& use : schemas_) {
    is_sensitive.push_back(use.schema->InvalidatesOutdatedIndexes());
  }
  if (std::ranges::count(is_sensitive, true) == 0) return;
  coverage_ = coverage_->Only([&](size_t file, std::string_view stored) {
    const size_t number = schema_of(file);
    return !is_sensitive[number] || stored == schemas_[number].schema->Serialize();
  });
}

std::string FileLayout::CacheKey(std::string_view kind, size_t file, size_t number) const {
  return fmt::format("{} {} {} {} {}{}", kind, fmt::ptr(storage_.get()), number, stale_marks_[file],
                     files_[file].identity, files_[file].path);
}

arrow::Result<std::shared_ptr<InputFile>> FileLayout::Open(size_t file, std::string version,
                                                           const ReadContext& context) const {
  FileInfo listed = files_[file];
  if (!version.empty()) listed.version = std::move(version);
  return Watch(file, storage_->Open(listed, context.counters));
}

arrow::Result<std::shared_ptr<const FileLayout::VersionedFooter>> FileLayout::FooterOf(
    size_t file, const ReadContext& context) const {
  std::string key = CacheKey("footer", file);
  if (auto cached = context.cache.Find<VersionedFooter>(key)) return cached;
  ARROW_ASSIGN_OR_RAISE(const auto input, Open(file, "", context));
  ARROW_ASSIGN_OR_RAISE(Footer footer, Watch(file, ReadFooter(*input, context)));
  int64_t bytes = sizeof(VersionedFooter);
  for (const RowGroupMap& map : footer.row_groups) bytes += map.memory_bytes();
  auto read = std::make_shared<const VersionedFooter>(
      VersionedFooter{std::move(footer), input->info().version});
  context.cache.Insert(std::move(key), read, bytes);
  return read;
}

arrow::Result<std::shared_ptr<const MappedRowGroup>> FileLayout::MapFromFooter(
    const Group& group, const ReadContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto read, FooterOf(group.file, context));
  const Footer& footer = read->footer;
  if (group.number >= footer.row_groups.size() ||
      footer.row_groups[group.number].rows() != group.rows.size() ||
      footer.schema->Serialize() != schemas_[schema_of(group.file)].schema->Serialize()) {
    return Watch<std::shared_ptr<const MappedRowGroup>>(group.file,
                                                        ChangedFile(files_[group.file].path));
  }
  return std::make_shared<const MappedRowGroup>(
      MappedRowGroup{footer.schema, footer.row_groups[group.number], read->version});
}

arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> FileLayout::Map(
    std::span<const size_t> wanted_groups, const ReadContext& context) const {
  std::vector<std::shared_ptr<const MappedRowGroup>> maps(wanted_groups.size());
  std::vector<RowGroupRef> wanted;
  std::vector<size_t> places;
  for (size_t i = 0; i < wanted_groups.size(); ++i) {
    const Group& group = groups()[wanted_groups[i]];
    if (!coverage_ || !coverage_->file(group.file)) continue;
    maps[i] = context.cache.Find<MappedRowGroup>(CacheKey("map", group.file, group.number));
    if (maps[i]) continue;
    wanted.push_back({group.file, group.number});
    places.push_back(i);
  }
  if (!wanted.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto stored, coverage_->ReadMaps(wanted, context));
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (!stored[i]) continue;
      // A map of a later release is no fault: the footer serves instead.
      const arrow::Result<RowGroupMap> map = RowGroupMap::Parse(stored[i]->map);
      if (!map.ok() || map->rows() != groups()[wanted_groups[places[i]]].rows.size()) continue;
      maps[places[i]] = std::make_shared<const MappedRowGroup>(
          MappedRowGroup{schemas_[schema_of(wanted[i].file)].schema, *map, stored[i]->version});
      context.cache.Insert(CacheKey("map", wanted[i].file, wanted[i].row_group), maps[places[i]],
                           map->memory_bytes());
    }
  }

  places.clear();
  for (size_t i = 0; i < wanted_groups.size(); ++i) {
    if (!maps[i]) places.push_back(i);
  }
  ARROW_RETURN_NOT_OK(ForEachConcurrently(*storage_, std::ssize(places), [&](int64_t task) {
    return MapFromFooter(groups()[wanted_groups[places[task]]], context).Value(&maps[places[task]]);
  }));
  return maps;
}

}  // namespace hayfork
