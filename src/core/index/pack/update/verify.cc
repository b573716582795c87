#include "core/index/pack/update/verify.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/index/pack/maintenance.h"
#include "core/index/pack/update/assemble.h"
#include "core/index/pack/update/feed.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {
namespace {

struct AuditedSection {
  const LiveIndex* index = nullptr;
  PackFragments fragments;
  std::unique_ptr<SectionAudit> audit;
  /// The sum that the data gives.
  uint64_t sum = 0;
};

/// Checks one pack.
class PackCheck {
 public:
  PackCheck(Job& job, const DataListing& listing, PackSource& source, const Pack& pack,
            std::vector<std::string>& problems)
      : job_(job), listing_(listing), source_(source), pack_(pack), problems_(problems) {}

  arrow::Status Run(std::span<const LiveIndex> indexes) {
    job_.BeginStage(UpdateProgress::kChecking, pack_.info().size);
    ARROW_RETURN_NOT_OK(pack_.CheckBody(job_.context()));
    job_.Advance(pack_.info().size);
    ARROW_ASSIGN_OR_RAISE(layout_, pack_.LoadLayout(job_.context()));
    ARROW_ASSIGN_OR_RAISE(names_, pack_.ReadNames(job_.context()));
    ARROW_RETURN_NOT_OK(CheckContents());
    ARROW_RETURN_NOT_OK(OpenSections(indexes));
    ARROW_RETURN_NOT_OK(SumData());
    return CompareSums();
  }

 private:
  struct UnchangedFile {
    size_t number = 0;
    const FileInfo* info = nullptr;
    /// The schema with which the source would describe the file.
    std::string schema;
    bool differs = false;
  };

  int64_t FileBytes() const {
    int64_t bytes = 0;
    for (const UnchangedFile& file : files_) bytes += file.info->size;
    return bytes;
  }

  /// Leaves out the files for which readers do not use this pack, because its schema misread them.
  arrow::Status FindUnchangedFiles() {
    std::vector<bool> is_outdated;
    is_outdated.reserve(layout_->schemas.size());
    for (const std::string& schema : layout_->schemas) {
      is_outdated.push_back(source_.IsOutdated(schema));
    }
    for (size_t i = 0; i < names_.size(); ++i) {
      const int64_t place = listing_.Find(names_[i].path);
      if (place < 0 || !listing_[place].Is(names_[i])) continue;
      std::optional<std::string> schema = layout_->SchemaOf(i);
      if (is_outdated[layout_->schema_of[i]]) {
        ARROW_ASSIGN_OR_RAISE(schema, source_.RenewSchema(*listing_[place].info));
      }
      if (schema) files_.push_back({i, listing_[place].info, *std::move(schema)});
    }
    return arrow::Status::OK();
  }

  arrow::Status CheckContents() {
    ARROW_RETURN_NOT_OK(FindUnchangedFiles());
    job_.BeginStage(UpdateProgress::kHashing, FileBytes());
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(files_), job_.threads(), [&](int64_t i) {
      ARROW_RETURN_NOT_OK(job_.context().CheckCancelled());
      UnchangedFile& file = files_[i];
      ARROW_ASSIGN_OR_RAISE(const FileContent content, source_.Identify(*file.info));
      file.differs = content.hash != names_[file.number].content.hash;
      job_.Advance(file.info->size);
      return arrow::Status::OK();
    }));
    for (const UnchangedFile& file : files_) {
      if (!file.differs) continue;
      problems_.push_back(fmt::format(
          "\"{}\" has changed since it was indexed, although its size and times have not",
          file.info->path));
    }
    std::erase_if(files_, [](const UnchangedFile& file) { return file.differs; });
    return arrow::Status::OK();
  }

  arrow::Status OpenSections(std::span<const LiveIndex> indexes) {
    std::vector<const LiveIndex*> held;
    for (const LiveIndex& index : indexes) {
      if (pack_.FindSection(index.label) != nullptr) held.push_back(&index);
    }
    for (const LiveIndex* index : held) {
      PackFragments fragments(*layout_, index->stored.fragment_rows);
      const Section section = pack_.OpenSection(*pack_.FindSection(index->label), *layout_,
                                                fragments.count(), job_.context());
      const SectionPlan plan{&index->definition, fragments.count(), ScratchBytes(job_, held)};
      ARROW_ASSIGN_OR_RAISE(auto audit, index->format().MakeAudit(plan, section));
      sections_.push_back({index, std::move(fragments), std::move(audit)});
    }
    return arrow::Status::OK();
  }

  arrow::Status SumData() {
    std::vector<std::pair<const UnchangedFile*, size_t>> groups;
    for (const UnchangedFile& file : files_) {
      for (size_t i = 0; i < layout_->GroupsOf(file.number).size(); ++i) {
        groups.emplace_back(&file, i);
      }
    }
    job_.BeginStage(UpdateProgress::kIndexing, FileBytes());
    return ParallelFor(std::ssize(groups), job_.threads(),
                       [&](int64_t i) { return SumGroup(*groups[i].first, groups[i].second); });
  }

  arrow::Status SumGroup(const UnchangedFile& file, size_t number) {
    const size_t group = layout_->first_group[file.number] + number;
    std::vector<std::unique_ptr<AuditSink>> sinks;
    std::vector<Feed> feeds;
    for (const AuditedSection& section : sections_) {
      sinks.push_back(
          section.audit->MakeSink(layout_->first_row[group], section.fragments.FirstOf(group)));
      feeds.push_back({section.index, sinks.back().get()});
    }
    const std::span<const int64_t> rows = layout_->GroupsOf(file.number);
    const FileDescription description{
        names_[file.number].content, file.schema, {rows.begin(), rows.end()}};
    ARROW_RETURN_NOT_OK(FeedRowGroup(job_, source_, *file.info, description, number, feeds));
    for (size_t i = 0; i < sinks.size(); ++i) std::atomic_ref(sections_[i].sum) += sinks[i]->sum;
    job_.Advance(file.info->size / std::ssize(rows));
    return arrow::Status::OK();
  }

  arrow::Status CompareSums() {
    std::vector<uint64_t> stored(sections_.size());
    ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(sections_), job_.threads(), [&](int64_t i) {
      std::vector<SectionPart> parts;
      for (const UnchangedFile& file : files_) {
        KeepFile(*layout_, sections_[i].fragments, file.number, &parts);
      }
      return sections_[i].audit->StoredSum(parts).Value(&stored[i]);
    }));
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (stored[i] == sections_[i].sum) continue;
      problems_.push_back(fmt::format(
          R"(index "{}" in "{}" does not agree with the data; remove that file and update)",
          sections_[i].index->stored.name, pack_.info().path));
    }
    return arrow::Status::OK();
  }

  Job& job_;
  const DataListing& listing_;
  PackSource& source_;
  const Pack& pack_;
  std::vector<std::string>& problems_;
  std::shared_ptr<const PackLayout> layout_;
  std::vector<NamedFile> names_;
  std::vector<UnchangedFile> files_;
  std::vector<AuditedSection> sections_;
};

}  // namespace

arrow::Status CheckPack(Job& job, const DataListing& listing, PackSource& source, const Pack& pack,
                        std::span<const LiveIndex> indexes, std::vector<std::string>* problems) {
  return PackCheck(job, listing, source, pack, *problems).Run(indexes);
}

}  // namespace hayfork::packs

namespace hayfork {

arrow::Result<std::vector<std::string>> VerifyIndexes(const IndexLocation& location,
                                                      const IndexedData& data,
                                                      const ReadContext& context,
                                                      const UpdateOptions& options) {
  packs::Job job(location, context, options);
  ARROW_ASSIGN_OR_RAISE(const packs::FolderContents contents, job.List());
  const std::vector<packs::LiveIndex> indexes = job.Define(contents, data.source);
  const packs::DataListing listing(data);
  std::vector<std::string> problems = contents.warnings;
  for (const packs::Pack& pack : contents.packs) {
    const arrow::Status status =
        packs::CheckPack(job, listing, data.source, pack, indexes, &problems);
    if (packs::IsDamaged(status)) {
      problems.push_back(packs::DescribeUnusable(pack.info().path, status));
    } else {
      ARROW_RETURN_NOT_OK(status);
    }
  }
  // A file may be in a pack for each index.
  std::ranges::sort(problems);
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
  return problems;
}

}  // namespace hayfork
