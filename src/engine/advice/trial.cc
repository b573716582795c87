#include "engine/advice/trial.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/index/pack/index_folder.h"
#include "core/index/pack/maintenance.h"
#include "core/predicate/field_values.h"
#include "core/storage/digest.h"
#include "core/storage/index_place.h"
#include "core/storage/temporary_folder.h"
#include "core/table/conform.h"

namespace hayfork {
namespace {

constexpr int64_t kMostSampledFragments = 24;
/// Long values make for fewer fragments.
constexpr int64_t kMostSampledBytes = 256 << 20;

/// The sample as one file, with a row group for each fragment.
class SampleSource final : public PackSource {
 public:
  SampleSource(std::span<const std::shared_ptr<const Fragment>> fragments,
               IndexDefinition definition)
      : fragments_(fragments), definition_(std::move(definition)) {}

  arrow::Result<IndexDefinition> Define(const StoredIndex& /*index*/) override {
    return definition_;
  }
  arrow::Result<FileContent> Identify(const FileInfo& /*file*/) override { return FileContent(); }

  arrow::Result<FileDescription> Describe(const FileInfo& /*file*/) override {
    FileDescription description;
    for (const auto& fragment : fragments_) description.row_groups.push_back(fragment->num_rows());
    return description;
  }

  arrow::Result<std::string> MapRowGroup(const FileInfo& /*file*/,
                                         const FileDescription& /*description*/,
                                         size_t /*row_group*/) override {
    return "";
  }

  arrow::Status ReadRowGroup(const FileInfo& /*file*/, const FileDescription& /*description*/,
                             size_t row_group, std::span<const int> /*columns*/,
                             const BatchSink& sink) override {
    return sink(*fragments_[row_group]->batch());
  }

 private:
  std::span<const std::shared_ptr<const Fragment>> fragments_;
  IndexDefinition definition_;
};

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadRange(const FileList& table, int column,
                                                             RowRange range,
                                                             const ReadContext& context) {
  const RowMatcher everything(Predicate::True());
  const ScanRequest request{{column}, everything, &context};
  const auto schema = arrow::schema({table.definition()->schema->field(column)});
  arrow::RecordBatchVector batches;
  for (const RowSet& part : table.Split(RowSet(range))) {
    const std::unique_ptr<PartReader> reader = table.Scan(part, request);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, reader->Next());
      if (!scanned) break;
      for (const auto& batch : scanned->batches) {
        ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), Conform(*batch, schema));
      }
    }
  }
  return arrow::ConcatenateRecordBatches(batches);
}

}  // namespace

arrow::Result<ColumnSample> ColumnSample::Take(const FileList& table, int column,
                                               const ReadContext& context) {
  ColumnSample sample;
  sample.field_ = table.definition()->schema->field(column);
  sample.table_rows_ = table.row_limit();
  const int64_t fragments = CountFragments(table.row_limit(), kDefaultFragmentRows);
  const int64_t count = std::min(fragments, kMostSampledFragments);
  int64_t bytes = 0;
  for (int64_t i = 0; i < count && (i < 2 || bytes < kMostSampledBytes); ++i) {
    const RowRange rows =
        FragmentRows(table.row_limit(), kDefaultFragmentRows, i * fragments / count);
    ARROW_ASSIGN_OR_RAISE(auto batch, ReadRange(table, column, rows, context));
    bytes += arrow::util::TotalBufferSize(*batch);
    sample.fragments_.push_back(std::make_shared<const Fragment>(std::move(batch)));
  }
  return sample;
}

arrow::Result<ColumnSample> ColumnSample::Inside(const FieldPath& path) const {
  ColumnSample sample;
  sample.field_ = field_->WithType(FieldType(arrow::Schema({field_}), {0, path}));
  int64_t rows = 0;
  int64_t values = 0;
  for (const auto& fragment : fragments_) {
    ARROW_ASSIGN_OR_RAISE(const FieldValues inner, ExtractField(fragment->column(0).data(), path));
    rows += fragment->num_rows();
    values += inner.data->length;
    if (inner.data->length == 0) continue;
    sample.fragments_.push_back(std::make_shared<const Fragment>(arrow::RecordBatch::Make(
        arrow::schema({sample.field_}), inner.data->length, {inner.data})));
  }
  sample.table_rows_ = static_cast<int64_t>(Int128{table_rows_} * values / rows);
  return sample;
}

arrow::Result<TrialOutcome> ColumnSample::Try(const IndexKind& kind,
                                              std::span<const TrialLookup> lookups,
                                              const ReadContext& context) const {
  ARROW_ASSIGN_OR_RAISE(
      const IndexDefinition definition,
      DefineIndex("trial", kind, arrow::Schema({field_}), {FieldRef{}}, false, {}));
  ARROW_ASSIGN_OR_RAISE(const auto scratch, MakeTemporaryFolder("advise"));
  const IndexLocation location{{std::shared_ptr<void>(), &LocalFileSystem()}, *scratch};
  const FileInfo file{
      .path = "/sample", .type = FileInfo::kFile, .size = 1, .identity = MakeIdentity({})};
  SampleSource source(fragments_, definition);
  ARROW_RETURN_NOT_OK(AddIndexes(
      location, {{.name = "trial", .kind = std::string(kind.name), .columns = {field_->name()}}},
      context));
  ARROW_RETURN_NOT_OK(UpdateIndexes(location, {file.path, {&file, 1}, source}, context));

  std::vector<RowRange> places;
  RowId end = 0;
  for (const auto& fragment : fragments_) {
    places.push_back({end, end + fragment->num_rows()});
    end = places.back().end;
  }
  const RowRange all{0, end};
  ARROW_ASSIGN_OR_RAISE(const auto listing,
                        ListIndexFolder(*location.storage, *scratch, context.counters));
  ARROW_ASSIGN_OR_RAISE(const auto folder,
                        IndexFolder::Open(location.storage, *scratch, listing, context));
  ARROW_ASSIGN_OR_RAISE(const auto coverage, folder->Cover(file.path, {&file, 1}, context));
  const CoveredIndex built =
      coverage->MakeIndex(folder->definitions().front(), definition, {&all, 1});

  std::vector<RowSet> found;
  for (const TrialLookup& lookup : lookups) {
    const Condition* condition = &lookup.condition;
    ARROW_ASSIGN_OR_RAISE(const ProbeResult probed,
                          built.index->Probe({&condition, 1}, {.context = &context}));
    found.push_back(probed.rows.value_or(RowSet(all)));
  }
  TrialOutcome outcome = Extrapolate(places, lookups, found);
  outcome.size_bytes = static_cast<int64_t>(Int128{built.bytes} * table_rows_ / end);
  return outcome;
}

/// A value is in its own fragment for certain, and in each other one as often as in the sample's.
TrialOutcome ColumnSample::Extrapolate(std::span<const RowRange> places,
                                       std::span<const TrialLookup> lookups,
                                       std::span<const RowSet> found) const {
  int64_t own_rows = 0;
  int64_t other_rows = 0;
  int64_t other_rows_kept = 0;
  int64_t others = 0;
  int64_t others_touched = 0;
  for (size_t i = 0; i < lookups.size(); ++i) {
    if (lookups[i].origin < 0) own_rows += places.front().size();
    for (int fragment = 0; fragment < std::ssize(places); ++fragment) {
      const int64_t kept = found[i].Intersect(RowSet(places[fragment])).CountRows();
      if (fragment == lookups[i].origin) {
        own_rows += kept;
        continue;
      }
      other_rows += places[fragment].size();
      other_rows_kept += kept;
      ++others;
      others_touched += kept > 0 ? 1 : 0;
    }
  }
  const auto ratio = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
  };
  const double own = ratio(own_rows, std::ssize(lookups) * table_rows_);
  const double elsewhere = 1 - ratio(places.front().size(), table_rows_);
  return {.rows_read = std::min(1.0, own + elsewhere * ratio(other_rows_kept, other_rows)),
          .others_touched = ratio(others_touched, others)};
}

}  // namespace hayfork
