#include "core/index/pack/update/orders.h"

#include <deque>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/index/pack/update/survey.h"

namespace hayfork::packs {
namespace {

/// The failures that an update works around. Any other fails the task.
enum Setback : uint8_t { kNoSetback, kDamage, kChange };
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

/// A chore as its worker sees it, with all that it points to.
class Order {
 public:
  Order(Job& job, const IndexedData& data) : job_(job), source_(data.source), listing_(data) {}

  arrow::Result<std::string> Run(std::string_view order) {
    ChoreReport report{Read(order)};
    if (report.status.ok()) report = DoChore(job_, source_, listing_, table_bytes_, chore_);
    const arrow::Status& status = report.status;
    if (!status.ok() && !IsDamaged(status) && !IsChangedFile(status)) return status;

    ByteWriter out;
    out.Number(status.ok() ? kNoSetback : IsDamaged(status) ? kDamage : kChange);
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
  arrow::Status Read(std::string_view order) {
    ByteReader in(order);
    ARROW_ASSIGN_OR_RAISE(const std::vector<StoredIndex> indexes, ReadIndexes(in));
    for (const StoredIndex& stored : indexes) {
      ARROW_ASSIGN_OR_RAISE(const IndexDefinition definition, source_.Define(stored));
      indexes_.push_back({stored, definition, SectionLabel::For(stored, definition)});
      chore_.indexes.push_back(&indexes_.back());
    }
    chore_.kind = static_cast<Chore::Kind>(in.Number(Chore::kMerge));
    chore_.makes_draft = in.Number(1) != 0;
    table_bytes_ = in.Fixed<int64_t>();
    for (size_t left = in.Count(); left > 0; --left) {
      const std::string_view path = in.String();
      if (const int64_t place = listing_.Find(path); place >= 0) {
        chore_.files.push_back(place);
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
    chore_.packs.push_back(&input);
    return arrow::Status::OK();
  }

  Job& job_;
  PackSource& source_;
  const DataListing listing_;
  int64_t table_bytes_ = 0;
  std::deque<LiveIndex> indexes_;
  std::deque<SurveyedPack> packs_;
  Chore chore_;
  /// The order's files that are not as it lists them.
  std::vector<std::string_view> gone_;
};

}  // namespace

UpdateTask WriteOrder(const Chore& chore, const DataListing& listing) {
  UpdateTask task;
  ByteWriter out;
  out.Number(chore.indexes.size());
  for (const LiveIndex* index : chore.indexes) out.String(EncodeDefinition(index->stored));
  out.Number(chore.kind);
  out.Number(chore.makes_draft ? 1 : 0);
  out.Fixed(listing.total_bytes());
  out.Number(chore.files.size());
  for (const size_t place : chore.files) {
    out.String(listing[place].path);
    task.files.push_back(*listing[place].info);
  }
  out.Number(chore.packs.size());
  for (const SurveyedPack* input : chore.packs) WriteInput(*input, out);
  task.order = out.Take();
  return task;
}

arrow::Result<ChoreReport> ReadReport(std::string_view reply, const DataListing& listing) {
  ByteReader in(reply);
  const auto read_place = [&] {
    const int64_t place = listing.Find(in.String());
    if (place < 0) in.Fail();
    return static_cast<size_t>(place);
  };
  ChoreReport report;
  const int64_t setback = in.Number(kChange);
  const std::string_view message = in.String();
  if (setback != kNoSetback) {
    report.status = (setback == kDamage ? Damaged("") : ChangedFile("")).WithMessage(message);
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

arrow::Result<std::vector<StoredIndex>> IndexesOfTask(std::string_view order) {
  ByteReader in(order);
  return packs::ReadIndexes(in);
}

arrow::Result<std::string> RunUpdateTask(const IndexLocation& location, const IndexedData& data,
                                         std::string_view order, const ReadContext& context,
                                         const UpdateOptions& options) {
  packs::Job job(location, context, options);
  return packs::Order(job, data).Run(order);
}

}  // namespace hayfork
