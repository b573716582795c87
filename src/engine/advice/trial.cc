#include "engine/advice/trial.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/index/pack/index_folder.h"
#include "core/index/pack/maintenance.h"
#include "core/predicate/field_values.h"
#include "core/storage/digest.h"
#include "core/storage/index_place.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {
namespace {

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

}  // namespace

arrow::Result<ColumnSample> ColumnSample::OfFields(TableSample& table,
                                                   std::span<const FieldRef> fields) {
  std::vector<ColumnSample> columns;
  arrow::FieldVector names;
  size_t count = SIZE_MAX;
  for (const FieldRef& field : fields) {
    ColumnSample whole;
    whole.schema_ = arrow::schema({table.table().definition()->schema->field(field.column)});
    whole.table_rows_ = table.table().live_rows();
    ARROW_ASSIGN_OR_RAISE(whole.fragments_, table.Column(field.column));
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), whole.Inside(field.path));
    names.push_back(columns.back().schema_->field(0)->WithName(std::to_string(names.size())));
    count = std::min(count, columns.back().fragments_.size());
  }
  ColumnSample sample;
  sample.schema_ = arrow::schema(std::move(names));
  sample.table_rows_ = columns.front().table_rows_;
  for (size_t i = 0; i < count; ++i) {
    arrow::ArrayVector values;
    values.reserve(columns.size());
    for (const ColumnSample& each : columns)
      values.push_back(each.fragments_[i]->batch()->column(0));
    sample.fragments_.push_back(std::make_shared<const Fragment>(
        arrow::RecordBatch::Make(sample.schema_, values.front()->length(), values)));
  }
  return sample;
}

arrow::Result<ColumnSample> ColumnSample::Inside(const FieldPath& path) const {
  ColumnSample sample;
  sample.schema_ = arrow::schema({schema_->field(0)->WithType(FieldType(*schema_, {0, path}))});
  int64_t rows = 0;
  int64_t values = 0;
  for (const auto& fragment : fragments_) {
    ARROW_ASSIGN_OR_RAISE(const FieldValues inner, ExtractField(fragment->column(0).data(), path));
    rows += fragment->num_rows();
    values += inner.data->length;
    if (inner.data->length == 0) continue;
    sample.fragments_.push_back(std::make_shared<const Fragment>(
        arrow::RecordBatch::Make(sample.schema_, inner.data->length, {inner.data})));
  }
  sample.table_rows_ =
      static_cast<int64_t>(Int128{table_rows_} * values / std::max<int64_t>(rows, 1));
  return sample;
}

arrow::Result<TrialOutcome> ColumnSample::Try(const IndexKind& kind,
                                              std::span<const TrialLookup> lookups,
                                              const ReadContext& context) const {
  std::vector<FieldRef> fields(schema_->num_fields());
  for (int i = 0; i < schema_->num_fields(); ++i) fields[i].column = i;
  ARROW_ASSIGN_OR_RAISE(const IndexDefinition definition,
                        DefineIndex("trial", kind, *schema_, fields, false, {}));
  ARROW_ASSIGN_OR_RAISE(const auto scratch, MakeTemporaryFolder("advise"));
  const IndexLocation location{{std::shared_ptr<void>(), &LocalFileSystem()}, *scratch};
  const FileInfo file{
      .path = "/sample", .type = FileInfo::kFile, .size = 1, .identity = MakeIdentity({})};
  SampleSource source(fragments_, definition);
  ARROW_RETURN_NOT_OK(AddIndexes(
      location,
      {{.name = "trial", .kind = std::string(kind.name), .columns = schema_->field_names()}},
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
