// Encodes tasks and their reports for another process. These bytes are never stored.

#include <deque>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/index/pack/update/survey.h"

namespace hayfork::packs {
namespace {

/// The failures that an update works around. Any other fails the task.
enum Failure : uint8_t { kNoFailure, kDamage, kChange };
enum FileUse : uint8_t { kUnwanted, kWanted, kAdopted };

void WriteContent(const FileContent& content, ByteWriter& out) {
  out.String(content.version);
  out.Raw(content.hash);
}

FileContent ReadContent(ByteReader& in) { return {std::string(in.String()), in.RawDigest()}; }

arrow::Result<std::vector<StoredIndex>> ReadIndexes(ByteReader& in) {
  std::vector<StoredIndex> indexes(in.Count());
  for (StoredIndex& index : indexes) {
    ARROW_ASSIGN_OR_RAISE(index, DecodeDefinition(in.String()));
  }
  return indexes;
}

void WriteInput(const SurveyedPack& input, ByteWriter& out) {
  out.String(input.pack.info().path);
  out.Number(input.pack.info().size);
  out.String(input.pack.info().identity);
  out.Number(input.is_draft ? 1 : 0);
  for (const SurveyedFile& file : input.files) {
    out.Number(!file.wanted ? kUnwanted : file.adopted ? kAdopted : kWanted);
    out.String(file.renewed_schema);
    if (!file.wanted || !file.adopted) continue;
    out.String(file.named.identity);
    WriteContent(file.named.content, out);
  }
}

/// An IndexTask as its worker sees it. It owns all that the task points to.
class DecodedTask {
 public:
  DecodedTask(Job& job, const IndexedData& data) : job_(job), listing_(data) {}

  arrow::Result<std::string> Run(std::string_view payload) {
    TaskReport report{Read(payload)};
    if (report.status.ok()) report = RunIndexTask(job_, listing_, task_);
    const arrow::Status& status = report.status;
    if (!status.ok() && !IsDamaged(status) && !IsChangedFile(status)) return status;

    ByteWriter out;
    out.Number(status.ok() ? kNoFailure : IsDamaged(status) ? kDamage : kChange);
    out.String(status.message());
    out.String(report.pack_id);
    for (const size_t place : report.changed) gone_.push_back(listing_[place].path);
    out.Number(gone_.size());
    for (const std::string_view path : gone_) out.String(path);
    out.Number(report.damaged.size());
    for (const auto& [path, warning] : report.damaged) {
      out.String(path);
      out.String(warning);
    }
    out.Number(report.files.size());
    for (const auto& [place, content, rows] : report.files) {
      out.String(listing_[place].path);
      WriteContent(content, out);
      out.Number(rows);
    }
    return out.Take();
  }

 private:
  arrow::Status Read(std::string_view payload) {
    ByteReader in(payload);
    ARROW_ASSIGN_OR_RAISE(const std::vector<StoredIndex> indexes, ReadIndexes(in));
    for (const StoredIndex& stored : indexes) {
      ARROW_ASSIGN_OR_RAISE(const IndexDefinition definition,
                            listing_.data().source.Define(stored));
      indexes_.push_back({stored, definition, SectionLabel::For(stored, definition)});
      task_.indexes.push_back(&indexes_.back());
    }
    task_.kind = static_cast<IndexTask::Kind>(in.Number(IndexTask::kMerge));
    task_.makes_draft = in.Number(1) != 0;
    task_.table_bytes = in.Fixed<int64_t>();
    for (size_t left = in.Count(); left > 0; --left) {
      const std::string_view path = in.String();
      if (const int64_t place = listing_.Find(path); place >= 0) {
        task_.files.push_back(place);
      } else {
        gone_.push_back(path);
      }
    }
    for (size_t left = in.Count(); left > 0; --left) ARROW_RETURN_NOT_OK(ReadInput(in));
    return in.done() ? arrow::Status::OK() : Invalid("a task of the update is malformed");
  }

  arrow::Status ReadInput(ByteReader& in) {
    FileInfo info{.path = std::string(in.String()), .type = FileInfo::kFile, .size = in.Number()};
    info.identity = in.String();
    const bool is_draft = in.Number(1) != 0;
    if (!in.ok()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const Pack pack, job_.OpenPack(info));
    SurveyedPack& input = packs_.emplace_back(SurveyedPack{pack, is_draft});
    ARROW_RETURN_NOT_OK(input.LoadTables(job_.context()));
    for (SurveyedFile& file : input.files) {
      const int64_t use = in.Number(kAdopted);
      file.wanted = use != kUnwanted;
      file.renewed_schema = in.String();
      if (use != kAdopted) continue;
      file.named.identity = in.String();
      file.named.content = ReadContent(in);
    }
    task_.packs.push_back(&input);
    return arrow::Status::OK();
  }

  Job& job_;
  const DataListing listing_;
  std::deque<LiveIndex> indexes_;
  std::deque<SurveyedPack> packs_;
  IndexTask task_;
  /// The task's files that have changed or gone since the update listed them.
  std::vector<std::string_view> gone_;
};

}  // namespace

EncodedTask EncodeTask(const IndexTask& task, const DataListing& listing) {
  EncodedTask encoded;
  ByteWriter out;
  out.Number(task.indexes.size());
  for (const LiveIndex* index : task.indexes) out.String(EncodeDefinition(index->stored));
  out.Number(task.kind);
  out.Number(task.makes_draft ? 1 : 0);
  out.Fixed(task.table_bytes);
  out.Number(task.files.size());
  for (const size_t place : task.files) {
    out.String(listing[place].path);
    encoded.files.push_back(*listing[place].info);
  }
  out.Number(task.packs.size());
  for (const SurveyedPack* input : task.packs) WriteInput(*input, out);
  encoded.payload = out.Take();
  return encoded;
}

arrow::Result<TaskReport> DecodeReport(std::string_view reply, const DataListing& listing) {
  ByteReader in(reply);
  const auto read_place = [&] {
    const int64_t place = listing.Find(in.String());
    if (place < 0) in.Fail();
    return static_cast<size_t>(place);
  };
  TaskReport report;
  const int64_t failure = in.Number(kChange);
  const std::string_view message = in.String();
  if (failure != kNoFailure) {
    report.status = (failure == kDamage ? Damaged("") : ChangedFile("")).WithMessage(message);
  }
  report.pack_id = in.String();
  for (size_t left = in.Count(); left > 0; --left) report.changed.push_back(read_place());
  report.damaged.resize(in.Count());
  for (auto& [path, warning] : report.damaged) {
    path = in.String();
    warning = in.String();
  }
  for (size_t left = in.Count(); left > 0; --left) {
    report.files.push_back({read_place(), ReadContent(in), in.Number()});
  }
  if (!in.done()) return Invalid("a worker's reply is malformed");
  return report;
}

}  // namespace hayfork::packs

namespace hayfork {

arrow::Result<std::vector<StoredIndex>> IndexesOfTask(std::string_view payload) {
  ByteReader in(payload);
  return packs::ReadIndexes(in);
}

arrow::Result<std::string> RunEncodedTask(const IndexLocation& location, const IndexedData& data,
                                          std::string_view payload, const ReadContext& context,
                                          const UpdateOptions& options) {
  packs::Job job(location, context, options);
  return packs::DecodedTask(job, data).Run(payload);
}

}  // namespace hayfork
