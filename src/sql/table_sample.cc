#include "sql/table_sample.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/hash.h"
#include "core/predicate/fold_case.h"
#include "core/table/conform.h"

namespace hayfork {
namespace {

constexpr int64_t kFewestSampledFragments = 12;
constexpr int64_t kMostSampledFragments = 256;
constexpr int64_t kMostRowsOfFragment = 1 << 15;
constexpr int64_t kMostSampledBytes = 256 << 20;
/// A field is clustered if a value lies within the bounds of at most this share of the other
/// fragments.
constexpr double kMostOverlap = 0.25;
/// A range that a join has yet to give is taken to hold this share of the rows.
constexpr double kShareOfJoinedRange = 1e-4;

double ShareOf(double part, double whole) { return part / std::max(whole, 1.0); }

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadRange(const Table& table, int column,
                                                             RowRange range,
                                                             const ReadContext* context) {
  const RowMatcher everything(Predicate::True());
  const ScanRequest request{{column}, everything, context};
  const auto schema = arrow::schema({table.definition()->schema->field(column)});
  arrow::RecordBatchVector batches;
  for (const RowSet& part : table.numbered()->Split(RowSet(range))) {
    const std::unique_ptr<PartReader> reader = table.numbered()->Scan(part, request);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, reader->Next());
      if (!scanned) break;
      for (const auto& batch : scanned->batches) {
        ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), Conform(*batch, schema));
      }
    }
  }
  if (batches.empty()) return arrow::RecordBatch::MakeEmpty(schema);
  return arrow::ConcatenateRecordBatches(batches);
}

bool KeyMeets(std::string_view key, const Condition& condition) {
  switch (condition.test) {
    case Condition::kIn:
    case Condition::kNotIn:
      return std::binary_search(condition.keys.begin(), condition.keys.end(), key) ==
             (condition.test == Condition::kIn);
    case Condition::kRange:
      return condition.AboveLower(key) && condition.BelowUpper(key);
    case Condition::kContains:
      if (!condition.ignore_case) return key.find(condition.needle) != std::string_view::npos;
      return FoldCase(key).find(FoldCase(condition.needle)) != std::string::npos;
    default:
      return condition.test == Condition::kIsNotNull;
  }
}

}  // namespace

bool IsStandIn(const Condition& condition) {
  if (condition.test == Condition::kIn) return condition.keys.empty();
  return condition.test == Condition::kRange && !condition.lower && !condition.upper;
}

TableSample::TableSample(TablePtr table, int64_t rows, const ReadContext* context)
    : table_(std::move(table)), context_(context) {
  const RowId limit = table_->numbered()->row_limit();
  const int64_t size = std::min(table_->definition()->fragment_rows, kMostRowsOfFragment);
  const int64_t all = (limit + size - 1) / size;
  const int64_t count =
      std::min(all, std::clamp(rows / size, kFewestSampledFragments, kMostSampledFragments));
  for (int64_t i = 0; i < count; ++i) {
    const RowId begin = i * all / count * size;
    places_.push_back({begin, std::min(begin + size, limit)});
  }
}

arrow::Result<TableSample::Fragments> TableSample::Column(int column) {
  if (const auto held = columns_.find(column); held != columns_.end()) return held->second;
  Fragments fragments;
  int64_t bytes = 0;
  for (const RowRange place : places_) {
    if (fragments.size() >= 2 && bytes >= kMostSampledBytes) break;
    ARROW_ASSIGN_OR_RAISE(auto batch, ReadRange(*table_, column, place, context_));
    if (batch->num_rows() == 0) continue;
    bytes += arrow::util::TotalBufferSize(*batch);
    fragments.push_back(std::make_shared<const Fragment>(std::move(batch)));
  }
  return columns_[column] = std::move(fragments);
}

arrow::Status TableSample::Read(const FieldRef& field) {
  if (std::ranges::count(fields_, field, &SampledField::field) > 0) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Fragments fragments, Column(field.column));
  std::vector<Part> parts;
  for (const auto& fragment : fragments) {
    ARROW_ASSIGN_OR_RAISE(FieldValues values, ExtractField(fragment->column(0).data(), field.path));
    ColumnView view(*values.data);
    Bounds bounds = Bounds::Of(view, {0, values.data->length});
    parts.push_back({std::move(values), std::move(view), std::move(bounds), fragment->num_rows()});
  }
  const bool is_clustered = LieApart(parts);
  fields_.push_back({field, std::move(parts), is_clustered});
  return arrow::Status::OK();
}

bool TableSample::LieApart(std::span<const Part> parts) {
  int64_t pairs = 0;
  int64_t overlaps = 0;
  KeyBuffer buffer;
  for (const Part& own : parts) {
    const int64_t length = own.values.data->length;
    int64_t middle = length / 2;
    while (middle < length && own.view.IsNull(middle)) ++middle;
    if (middle == length) continue;
    const Condition lookup = Predicate::In({}, {Key(own.view.KeyAt(middle, buffer))}).condition;
    pairs += std::ssize(parts) - 1;
    overlaps += std::ranges::count_if(
        parts, [&](const Part& other) { return &other != &own && other.bounds.MayMatch(lookup); });
  }
  return pairs > 0 && ShareOf(overlaps, pairs) <= kMostOverlap;
}

const TableSample::SampledField& TableSample::Find(const FieldRef& field) const {
  return *std::ranges::find(fields_, field, &SampledField::field);
}

bool TableSample::Part::Matches(const Condition& condition, int64_t row) const {
  const bool is_list = !values.starts.empty();
  const int64_t end = is_list ? values.starts[row + 1] : row + 1;
  KeyBuffer buffer;
  for (int64_t i = is_list ? values.starts[row] : row; i < end; ++i) {
    if (view.IsNull(i) ? condition.test == Condition::kIsNull
                       : KeyMeets(view.KeyAt(i, buffer), condition)) {
      return true;
    }
  }
  return false;
}

double TableSample::RowsMatching(Conjunction conditions) const {
  double share = 1;
  size_t parts = places_.size();
  std::vector<const SampledField*> typical;
  std::vector<std::pair<const SampledField*, const Condition*>> tests;
  for (const Condition* condition : conditions) {
    const SampledField& field = Find(condition->field);
    // The rows of a clustered key may be many, and yet lie between the sampled fragments.
    if (condition->test == Condition::kIn &&
        (IsStandIn(*condition) || (field.is_clustered && FragmentsMatching(*condition) == 0))) {
      typical.push_back(&field);
      share *= static_cast<double>(std::max<size_t>(1, condition->keys.size()));
    } else if (IsStandIn(*condition)) {
      share = std::min(share, kShareOfJoinedRange);
    } else {
      tests.emplace_back(&field, condition);
      parts = std::min(parts, field.parts.size());
    }
  }
  if (!typical.empty()) share *= ShareOfTypicalKey(typical);
  if (tests.empty()) return std::min(1.0, share);
  int64_t rows = 0;
  int64_t matches = 0;
  for (size_t i = 0; i < parts; ++i) {
    const int64_t length = tests.front().first->parts[i].rows;
    rows += length;
    for (int64_t row = 0; row < length; ++row) {
      matches += std::ranges::all_of(
          tests, [&](const auto& test) { return test.first->parts[i].Matches(*test.second, row); });
    }
  }
  return std::min(1.0, share * ShareOf(matches, rows));
}

// A key is in its own fragment for certain, and in each other one as often as in the sample's.
double TableSample::ShareOfTypicalKey(std::span<const SampledField* const> fields) const {
  size_t parts = places_.size();
  for (const SampledField* field : fields) parts = std::min(parts, field->parts.size());
  std::unordered_map<uint64_t, int64_t> earlier;
  double rows = 0;
  double own_matches = 0;
  double other_matches = 0;
  double other_pairs = 0;
  KeyBuffer buffer;
  for (size_t i = 0; i < parts; ++i) {
    std::unordered_map<uint64_t, int64_t> own;
    const int64_t length = fields.front()->parts[i].values.data->length;
    for (int64_t row = 0; row < length; ++row) {
      uint64_t hash = 0;
      const auto add = [&](const SampledField* field) {
        const ColumnView& view = field->parts[i].view;
        if (view.IsNull(row)) return false;
        hash = CombineHashes(hash, HashBytes(view.KeyAt(row, buffer)));
        return true;
      };
      if (std::ranges::all_of(fields, add)) ++own[hash];
    }
    for (const auto& [hash, count] : own) {
      own_matches += count * count;
      other_matches += count * earlier[hash];
      earlier[hash] += count;
    }
    other_pairs += rows * length;
    rows += length;
  }
  return ShareOf(ShareOf(own_matches, rows), table_->live_rows()) +
         ShareOf(other_matches, other_pairs);
}

double TableSample::FragmentsMatching(const Condition& condition) const {
  const std::vector<Part>& parts = Find(condition.field).parts;
  const auto has_match = [&](const Part& part) {
    for (int64_t row = 0; row < part.rows; ++row) {
      if (part.Matches(condition, row)) return true;
    }
    return false;
  };
  return ShareOf(std::ranges::count_if(parts, has_match), parts.size());
}

double TableSample::FragmentsAdmitting(Conjunction conditions) const {
  const std::vector<Part>& parts = Find(conditions.front()->field).parts;
  const auto admits = [&](const Part& part) {
    return std::ranges::all_of(conditions,
                               [&](const Condition* each) { return part.bounds.MayMatch(*each); });
  };
  return ShareOf(std::ranges::count_if(parts, admits), parts.size());
}

}  // namespace hayfork
