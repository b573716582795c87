#include "stores/column/column_index.h"

#include <algorithm>
#include <utility>

#include "core/index/repeats.h"
#include "core/scan/key_fetch.h"
#include "stores/column/portion_snapshot.h"
#include "stores/describe_row.h"

namespace hayfork {
namespace {

class ColumnIndex final : public Index {
 public:
  ColumnIndex(std::shared_ptr<const Index> stored, std::shared_ptr<const Index> logged,
              RowRange logged_rows)
      : stored_(std::move(stored)), logged_(std::move(logged)), logged_rows_(logged_rows) {}

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    if (logged_rows_.begin == 0) return logged_->Probe(conditions, limits);
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, stored_->Probe(conditions, limits));
    if (!probed.rows || logged_rows_.size() == 0) return probed;
    ARROW_ASSIGN_OR_RAISE(const ProbeResult logged, logged_->Probe(conditions, limits));
    probed.rows->AddShifted(logged.rows.value_or(RowSet({0, logged_rows_.size()})),
                            logged_rows_.begin);
    return probed;
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    if (logged_rows_.begin == 0) return logged_->FindKeys(parts, limits, hits);
    ARROW_ASSIGN_OR_RAISE(bool complete, stored_->FindKeys(parts, limits, hits));
    if (!complete || logged_rows_.size() == 0) return complete;
    KeyHits logged;
    ARROW_ASSIGN_OR_RAISE(complete, logged_->FindKeys(parts, limits, &logged));
    // A pack holds only hashes, so all matches come from the log.
    hits->matches = std::move(logged.matches);
    for (KeyMatch& match : hits->matches) match.row += logged_rows_.begin;
    hits->unchecked.AddShifted(logged.unchecked, logged_rows_.begin);
    return complete;
  }

  arrow::Status VisitBounds(const RowSet& wanted, const ReadContext* context,
                            const BoundsVisitor& visit) const override {
    const RowId first = logged_rows_.begin;
    ARROW_RETURN_NOT_OK(stored_->VisitBounds(wanted.Intersect(RowSet({0, first})), context, visit));
    return logged_->VisitBounds(RowSet({0, logged_rows_.size()}), context,
                                [&](RowRange rows, const Bounds& bounds) {
                                  visit({first + rows.begin, first + rows.end}, bounds);
                                });
  }

  IndexParameters parameters() const override {
    return (logged_rows_.begin == 0 ? logged_ : stored_)->parameters();
  }
  int64_t size_bytes() const override {
    return stored_->size_bytes() + (logged_rows_.size() > 0 ? logged_->size_bytes() : 0);
  }

 private:
  const std::shared_ptr<const Index> stored_;
  const std::shared_ptr<const Index> logged_;
  const RowRange logged_rows_;
};

}  // namespace

std::shared_ptr<const Index> MakeColumnIndex(const ColumnState& state, size_t index) {
  return std::make_shared<const ColumnIndex>(state.layout->indexes[index].index,
                                             state.logged_indexes[index], state.logged_rows());
}

arrow::Status CheckUnique(const ColumnState& state, size_t index, const WriteContext& context) {
  const IndexDefinition& definition = *state.definition().indexes[index];
  const std::vector<int> columns = ColumnsOf(definition);
  const auto repeated = [&](RowRef row) {
    return Violation("duplicate key in unique index \"{}\": {} is in more than one row",
                     definition.name, DescribeKey(row, columns));
  };
  const PortionSnapshot portions(state);
  const auto check = [&](std::span<const RowId> numbers, const FetchedRows& fetched) {
    FragmentList rows;
    for (const auto& fragment : fetched.decoded) ARROW_RETURN_NOT_OK(rows.Append(fragment));
    // Repeats within the batch are found first. Otherwise a key that most rows have would make a
    // quadratic number of collisions.
    ARROW_ASSIGN_OR_RAISE(const std::vector<Repeat> repeats, FindRepeats(rows, columns));
    if (!repeats.empty()) return repeated(rows.Locate(repeats[0].row));

    ARROW_ASSIGN_OR_RAISE(
        const std::vector<Collision> collisions,
        FindCollisionsByKey(portions, portions.indexes()[index], rows, context.io.get()));
    for (const auto& [place, held] : collisions) {
      if (held != numbers[place]) return repeated(rows.Locate(place));
    }
    context.Report("checking the keys of", numbers.back(), portions.row_limit());
    return arrow::Status::OK();
  };
  return FetchInBatches(portions, RowSet({0, portions.row_limit()}), columns, context.io.get(),
                        check);
}

}  // namespace hayfork
