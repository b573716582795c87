#include "engine/advice/query_advice.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/type.h>

#include "sql/index_choice.h"

namespace hayfork {
namespace {

std::string_view UseOf(const ChosenIndex& index) {
  const IndexKind& kind = *index.kind;
  const bool is_composite = index.fields.size() > 1;
  if (kind.offers_bounds)
    return "its values lie in order; serves ranges, = and ORDER BY with LIMIT";
  if (index.gives_order) return "gives the first rows of an ORDER BY, min or max";
  if (kind.orders_rows) {
    return is_composite ? "serves = on its first columns with a range on the last"
                        : "its values lie in no order; serves narrow ranges";
  }
  if (!kind.answers_in_rows()) return "serves LIKE and regular expressions with a rare word";
  return is_composite ? "the queries fix these columns together; serves = and joins"
                      : "few rows share a value; serves =, IN and joins";
}

class QueryAdvisor {
 public:
  QueryAdvisor(const FolderTable& table, const ReadContext& context)
      : table_(table), schema_(*table.definition()->schema), context_(context) {}

  arrow::Status Add(const QueryScan& scan) {
    const arrow::Schema& schema = *scan.table->definition()->schema;
    TableSample& sample =
        samples_.try_emplace(scan.table.get(), scan.table, kRowsSampledToAdvise, &context_)
            .first->second;
    const std::vector<FieldRef> fields = scan.needs.Fields();
    for (const FieldRef& field : fields) ARROW_RETURN_NOT_OK(sample.Read(field));
    const IndexChoice choice = ChooseIndexes(*scan.table, scan.needs, &sample);
    for (const FieldRef& field : fields) {
      is_served_[schema.field(field.column)->name()] |= !choice.indexes.empty();
    }
    for (const ChosenIndex& index : choice.indexes) {
      Advice advice{
          .kind = index.kind, .exists = index.exists, .reason = std::string(UseOf(index))};
      for (const FieldRef& field : index.fields) {
        // A query may add columns to the files, such as their names.
        const auto own = FindField(schema_, FieldLabel(schema, field));
        if (own.ok()) advice.fields.push_back(*own);
      }
      const auto is_same = [&](const Advice& other) {
        return other.kind == advice.kind && other.fields == advice.fields;
      };
      if (advice.fields.size() < index.fields.size() || std::ranges::any_of(chosen_, is_same)) {
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const auto values, ColumnSample::OfFields(sample, index.fields));
      if (values.fragments().empty()) continue;
      ARROW_ASSIGN_OR_RAISE(advice.outcome, values.Try(*index.kind, {}, context_));
      advice.outcome->rows_read = choice.share;
      chosen_.push_back(std::move(advice));
    }
    return arrow::Status::OK();
  }

  std::vector<Advice> Finish() const {
    std::vector<Advice> all;
    for (int column = 0; column < schema_.num_fields(); ++column) {
      const size_t before = all.size();
      for (const Advice& advice : chosen_) {
        if (advice.fields.front().column == column && !IsRedundant(advice)) all.push_back(advice);
      }
      if (all.size() == before) all.push_back({.fields = {{column}}, .reason = WhyNone(column)});
    }
    return all;
  }

 private:
  /// Whether another index orders the rows by the same fields, and then by more.
  bool IsRedundant(const Advice& advice) const {
    return advice.kind->orders_rows && std::ranges::any_of(chosen_, [&](const Advice& other) {
             return other.kind == advice.kind && &other != &advice &&
                    std::ranges::mismatch(advice.fields, other.fields).in1 == advice.fields.end();
           });
  }

  std::string WhyNone(int column) const {
    if (std::string obstacle = ObstacleToIndex(table_, column); !obstacle.empty()) {
      return obstacle;
    }
    const auto covers = [&](const Advice& advice) {
      return std::ranges::count(advice.fields, column, &FieldRef::column) > 0;
    };
    if (std::ranges::any_of(chosen_, covers)) return "it is part of an index on several columns";
    const auto served = is_served_.find(schema_.field(column)->name());
    if (served == is_served_.end()) return "no query tests it in a way that an index serves";
    return served->second ? "an index would not help: another one serves the queries that test it"
                          : "an index would not help: the queries match too many of its rows";
  }

  const FolderTable& table_;
  const arrow::Schema& schema_;
  const ReadContext& context_;
  std::map<const Table*, TableSample> samples_;
  std::vector<Advice> chosen_;
  /// For each tested column, whether an index serves some query that tests it.
  std::map<std::string, bool> is_served_;
};

}  // namespace

arrow::Result<std::vector<Advice>> AdviseForQueries(
    const FolderTable& table, std::span<const QueryScan> scans, const ReadContext& context,
    const std::function<void(const Progress&)>& on_progress) {
  QueryAdvisor advisor(table, context);
  for (int i = 0; i < std::ssize(scans) && !IsSmallEnoughToScan(table); ++i) {
    if (on_progress) on_progress({"sampling", i, std::ssize(scans)});
    ARROW_RETURN_NOT_OK(advisor.Add(scans[i]));
  }
  return advisor.Finish();
}

}  // namespace hayfork
