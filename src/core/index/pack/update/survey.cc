#include "core/index/pack/update/survey.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "core/base/parallel.h"

namespace hayfork::packs {
namespace {

/// Adopting files means rewriting their pack. Rewriting a byte of a pack is this many times quicker
/// than indexing a byte of data again. A small pack is always worth rewriting.
constexpr int64_t kRewriteAdvantage = 8;
constexpr int64_t kAlwaysAdoptBytes = 64 << 20;

/// Makes the `number`th pack answer for a file in each of its indexes where none does yet.
void Claim(Survey& survey, size_t number, SurveyedFile& file) {
  SurveyedPack& pack = survey.packs[number];
  for (size_t i = 0; i < pack.sections.size(); ++i) {
    if (pack.sections[i] == nullptr) continue;
    int32_t& owner = survey.owners[i][file.place];
    if (owner < 0) {
      owner = static_cast<int32_t>(number);
      file.wanted = true;
    } else {
      pack.overtaken_ms = std::max(pack.overtaken_ms, survey.packs[owner].pack.head().committed_ms);
    }
  }
}

bool WouldClaim(const Survey& survey, const SurveyedPack& pack, int64_t place) {
  for (size_t i = 0; i < pack.sections.size(); ++i) {
    if (pack.sections[i] != nullptr && survey.owners[i][place] < 0) return true;
  }
  return false;
}

}  // namespace

arrow::Status SurveyedPack::LoadTables(const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(layout, pack.LoadLayout(context));
  ARROW_ASSIGN_OR_RAISE(std::vector<NamedFile> names, pack.ReadNames(context));
  files.reserve(names.size());
  for (NamedFile& named : names) files.push_back({std::move(named)});
  return arrow::Status::OK();
}

bool SurveyedPack::is_idle() const { return std::ranges::none_of(files, &SurveyedFile::wanted); }

int64_t SurveyedPack::LiveBytes() const {
  int64_t wanted = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].wanted) wanted += layout->RowsOf(i).size() + 1;
  }
  return static_cast<int64_t>(Int128{pack.info().size - dead_section_bytes} * wanted /
                              std::max<int64_t>(layout->rows() + std::ssize(files), 1));
}

void Surveyor::Record(const TaskReport& report) {
  if (!report.pack_id.empty()) {
    known_.insert(report.pack_id);
    checked_.insert(report.pack_id);
  }
  for (const TaskReport::File& file : report.files) contents_[file.place] = file.content;
  for (const size_t place : report.changed) {
    job_.Warn(fmt::format("\"{}\" changed during the update, and is left for the next",
                          listing_[place].info->path));
    passed_over_.insert(&listing_[place]);
  }
}

void Surveyor::RecheckPacks() {
  check_packs_ = true;
  checked_.clear();
}

arrow::Result<Survey> Surveyor::Run() {
  Survey survey;
  ARROW_ASSIGN_OR_RAISE(survey.contents, job_.List());
  for (const std::string& warning : survey.contents.warnings) job_.Warn(warning);
  survey.indexes = job_.Define(survey.contents, source_);
  ARROW_RETURN_NOT_OK(OpenPacks(survey));
  if (!survey.damaged.empty()) return survey;
  for (SurveyedPack& pack : survey.packs) ClassifySections(survey, pack);
  survey.owners.assign(survey.indexes.size(), std::vector<int32_t>(listing_.size(), -1));
  for (SurveyedPack& pack : survey.packs) ARROW_RETURN_NOT_OK(RenewSchemas(pack));
  ARROW_RETURN_NOT_OK(MatchFiles(survey));
  ARROW_RETURN_NOT_OK(AdoptFiles(survey));
  return survey;
}

arrow::Status Surveyor::OpenPacks(Survey& survey) {
  const FolderContents& contents = survey.contents;
  for (const FileInfo& info : contents.damaged_packs) survey.damaged.push_back(info.path);
  std::mutex mutex;
  const auto note_damage = [&](const std::string& path, const arrow::Status& status) {
    if (!IsDamaged(status)) return status;
    job_.Warn(DescribeUnusable(path, status));
    const std::scoped_lock lock(mutex);
    survey.damaged.push_back(path);
    return arrow::Status::OK();
  };
  const std::vector<FileInfo>* before = listing_.data().folder_before;
  const auto was_there = [&](const FileInfo& info) {
    return first_ && (before == nullptr ||
                      std::ranges::binary_search(*before, info.path, {}, &FileInfo::path));
  };
  for (const Pack& pack : contents.packs) survey.packs.push_back({pack});
  std::vector<arrow::Result<Pack>> drafts(contents.drafts.size());
  ARROW_RETURN_NOT_OK(ForEachConcurrently(*contents.storage, std::ssize(drafts), [&](int64_t i) {
    drafts[i] = job_.OpenPack(contents.drafts[i]);
    return arrow::Status::OK();
  }));
  for (size_t i = 0; i < drafts.size(); ++i) {
    const FileInfo& info = contents.drafts[i];
    const arrow::Result<Pack>& draft = drafts[i];
    if (draft.ok()) {
      // Any other draft appeared later, and belongs to an update that is still running.
      if (was_there(info) || known_.contains(draft->head().id))
        survey.packs.push_back({*draft, true});
    } else if (IsDamaged(draft.status()) || !IsUnusable(draft.status())) {
      ARROW_RETURN_NOT_OK(note_damage(info.path, draft.status()));
    }
  }
  for (const SurveyedPack& pack : survey.packs) {
    if (was_there(pack.pack.info())) known_.insert(pack.pack.head().id);
  }
  for (const Pack& pack : contents.replaced) {
    if (was_there(pack.info())) known_.insert(pack.head().id);
  }
  first_ = false;

  const auto needs_check = [&](const SurveyedPack& pack) {
    return check_packs_ && !checked_.contains(pack.pack.head().id);
  };
  int64_t bytes = 0;
  for (const SurveyedPack& pack : survey.packs) {
    bytes += needs_check(pack) ? pack.pack.info().size : 0;
  }
  job_.BeginStage(UpdateProgress::kChecking, bytes);
  const auto load = [&](int64_t i) {
    SurveyedPack& pack = survey.packs[i];
    pack.is_newer = !known_.contains(pack.pack.head().id);
    arrow::Status status = pack.LoadTables(job_.context());
    if (needs_check(pack)) {
      if (status.ok()) status = pack.pack.CheckBody(job_.context());
      job_.Advance(pack.pack.info().size);
    }
    return note_damage(pack.pack.info().path, status);
  };
  const int64_t count = std::ssize(survey.packs);
  ARROW_RETURN_NOT_OK(bytes == 0 && contents.storage->is_remote()
                          ? ForEachConcurrently(*contents.storage, count, load)
                          : ParallelFor(count, job_.threads(), load));
  for (const SurveyedPack& pack : survey.packs) checked_.insert(pack.pack.head().id);
  return arrow::Status::OK();
}

void Surveyor::ClassifySections(const Survey& survey, SurveyedPack& pack) const {
  for (const LiveIndex& index : survey.indexes) {
    pack.sections.push_back(pack.pack.FindSection(index.label));
  }
  // A listing may miss a definition that was made while it ran, and yet show the pack.
  const bool settled =
      job_.Now() - pack.pack.head().committed_ms >= job_.options().grace_period.count();
  for (const SectionEntry& section : pack.pack.head().sections) {
    if (std::ranges::count(pack.sections, &section) > 0) continue;
    const std::string& id = section.label.index_id;
    const auto is_outdated = [&](const LiveIndex& index) {
      // Some of the files may give a column another type than all of them do.
      return index.stored.id == id && section.label.version <= index.label.version &&
             !listing_.is_partial();
    };
    if (survey.contents.dead_ids.contains(id) || std::ranges::any_of(survey.indexes, is_outdated) ||
        (settled && !survey.contents.listed_ids.contains(id))) {
      pack.dead_section_bytes += section.region.size + 1;
    } else {
      pack.has_unknown_sections = true;
    }
  }
}

arrow::Status Surveyor::RenewSchemas(SurveyedPack& pack) {
  std::vector<bool> is_outdated;
  is_outdated.reserve(pack.layout->schemas.size());
  for (const std::string& schema : pack.layout->schemas) {
    is_outdated.push_back(source_.IsOutdated(schema));
  }
  std::vector<std::pair<SurveyedFile*, const FileInfo*>> outdated;
  for (size_t i = 0; i < pack.files.size(); ++i) {
    if (!is_outdated[pack.layout->schema_of[i]]) continue;
    const int64_t place = listing_.Find(pack.files[i].named.path);
    if (place < 0 || listing_[place].info->size != pack.files[i].named.size) continue;
    outdated.emplace_back(&pack.files[i], listing_[place].info);
  }
  // A rewrite would lose the sections that only others understand.
  pack.must_rewrite |= !outdated.empty() && !pack.is_newer && !pack.has_unknown_sections;
  return ParallelFor(std::ssize(outdated), job_.threads(), [&](int64_t i) {
    ARROW_RETURN_NOT_OK(job_.context().CheckCancelled());
    const auto& [file, info] = outdated[i];
    const arrow::Result<std::optional<std::string>> schema = source_.RenewSchema(*info);
    // A file that has changed meanwhile keeps its outdated schema, which readers do not trust.
    if (IsChangedFile(schema.status())) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(schema);
    file->renewed_schema = schema->value_or("");
    file->is_misread = !schema->has_value();
    return arrow::Status::OK();
  });
}

arrow::Status Surveyor::MatchFiles(Survey& survey) {
  std::vector<size_t> matched;
  for (SurveyedPack& pack : survey.packs) {
    for (SurveyedFile& file : pack.files) {
      const int64_t place = listing_.Find(file.named.path);
      if (place == DataListing::kElsewhere) {
        file.place = place;
        file.wanted =
            std::ranges::any_of(pack.sections, [](auto* each) { return each != nullptr; });
        pack.is_readable = true;
      }
      if (place < 0 || file.is_misread || !listing_[place].Is(file.named)) continue;
      file.place = place;
      pack.is_readable = true;
      matched.push_back(place);
    }
  }
  if (job_.options().rehash_files) ARROW_RETURN_NOT_OK(Identify(std::move(matched)));
  for (size_t i = 0; i < survey.packs.size(); ++i) {
    SurveyedPack& pack = survey.packs[i];
    for (SurveyedFile& file : pack.files) {
      if (file.place < 0) continue;
      const std::optional<FileContent>& content = contents_[file.place];
      if (content && *content != file.named.content && !pack.is_newer) {
        pack.must_rewrite = true;
        if (content->hash != file.named.content.hash) {
          pack.misleads = true;
          file.place = DataListing::kNone;
          continue;
        }
        file.named.content = *content;
        file.adopted = true;
      }
      // An entry that knows an S3 object by its size and time alone gains the full identity.
      if (const std::string& identity = listing_[file.place].info->identity;
          file.named.identity != identity && !pack.is_newer && !pack.has_unknown_sections) {
        file.named.identity = identity;
        file.adopted = pack.must_rewrite = true;
      }
      Claim(survey, i, file);
    }
  }
  return arrow::Status::OK();
}

// A file is recognised only under its old path, or every new file of a familiar size would be
// hashed in vain.
arrow::Status Surveyor::AdoptFiles(Survey& survey) {
  struct Candidate {
    size_t pack = 0;
    SurveyedFile* file = nullptr;
    int64_t place = 0;
  };
  std::vector<Candidate> candidates;
  std::vector<size_t> places;
  for (size_t i = 0; i < survey.packs.size(); ++i) {
    SurveyedPack& pack = survey.packs[i];
    if (pack.is_newer || pack.has_unknown_sections) continue;
    const size_t before = candidates.size();
    int64_t bytes = 0;
    for (SurveyedFile& file : pack.files) {
      if (file.place != DataListing::kNone || file.is_misread) continue;
      const int64_t place = listing_.Find(file.named.path);
      if (place < 0 || listing_[place].info->size != file.named.size) continue;
      if (!WouldClaim(survey, pack, place)) continue;
      candidates.push_back({i, &file, place});
      places.push_back(place);
      bytes += file.named.size;
    }
    if (pack.is_readable &&
        pack.pack.info().size > std::max(kAlwaysAdoptBytes, kRewriteAdvantage * bytes)) {
      candidates.resize(before);
      places.resize(before);
    }
  }
  ARROW_RETURN_NOT_OK(Identify(std::move(places)));
  for (const auto& [pack, file, place] : candidates) {
    if (!contents_[place] || contents_[place]->hash != file->named.content.hash) continue;
    file->place = place;
    file->named = listing_[place].Name(*contents_[place]);
    file->adopted = true;
    Claim(survey, pack, *file);
    survey.packs[pack].must_rewrite |= file->wanted;
  }
  return arrow::Status::OK();
}

arrow::Status Surveyor::Identify(std::vector<size_t> places) {
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  std::erase_if(places, [&](size_t i) { return contents_[i] || IsPassedOver(listing_[i]); });
  const TaskRunner runner(job_, listing_);
  job_.BeginStage(UpdateProgress::kHashing, runner.BytesOf(places));
  std::vector<IndexTask> tasks;
  // Without workers one task will do, since it keeps all threads busy and commits nothing.
  for (std::vector<size_t>& batch_files :
       runner.has_workers() ? runner.Divide(places) : std::vector(1, places)) {
    tasks.push_back({IndexTask::kHash, std::move(batch_files)});
  }
  return runner.Run(tasks, [this](const IndexTask&, const TaskReport& report) {
    Record(report);
    return arrow::Status::OK();
  });
}

}  // namespace hayfork::packs
