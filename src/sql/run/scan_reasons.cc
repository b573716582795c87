#include "sql/run/scan_reasons.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/ranges.h>

#include "core/index/kind.h"
#include "core/scan/file_list.h"
#include "sql/index_choice.h"

namespace hayfork {
namespace {

/// A scan of fewer rows takes less time than DuckDB needs to plan it.
constexpr int64_t kFewestRowsToExplain = 1024;
constexpr int64_t kRowsSampledToExplain = 100'000;

class ReasonFinder {
 public:
  ReasonFinder(Execution& execution, const StartedScan& started, bool has_run)
      : execution_(execution),
        settings_(execution.settings().scan),
        bound_(*started.bound),
        scan_(*started.scan),
        table_(scan_.table()),
        definition_(*table_.definition()),
        has_run_(has_run),
        needs_(IndexNeeds::Of(bound_)),
        context_(table_.lies_in_memory() ? nullptr : execution.NewContext()) {}

  arrow::Result<ScanReasons> Find() && {
    reasons_.uses = scan_.index_uses();
    DescribeOrder();
    DropUsesOfJoins();
    DescribeJoins();
    if (!settings_.use_indexes) {
      if (reasons_.uses.empty()) Note("use_indexes is off");
    } else if (table_.key_order() != nullptr) {
      ExplainRowTable();
    } else {
      ARROW_RETURN_NOT_OK(ExplainNumberedTable());
    }
    return std::move(reasons_);
  }

 private:
  template <typename... Args>
  void Note(fmt::format_string<Args...> format, Args&&... args) {
    reasons_.notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  std::string Labels(std::span<const FieldRef> fields) const {
    std::vector<std::string> labels;
    for (const FieldRef& field : fields) labels.push_back(FieldLabel(*definition_.schema, field));
    return fmt::format("{}", fmt::join(labels, ", "));
  }

  bool IsIndexed(const FieldRef& field) const {
    return std::ranges::any_of(definition_.indexes, [&](const auto& index) {
      return std::ranges::count(index->fields, field) > 0;
    });
  }

  bool UsesIndex() const {
    return !scan_.ordered_by().empty() ||
           std::ranges::any_of(reasons_.uses, [](auto& use) { return use.rows_kept.has_value(); });
  }

  void DescribeOrder() {
    const std::optional<size_t> index = definition_.FindIndex(scan_.ordered_by());
    if (!index) return;
    // An index that orders the rows is used, even if it has not narrowed them beforehand.
    std::erase_if(reasons_.uses, [&](const IndexUse& use) {
      return use.name == scan_.ordered_by() && !use.rows_kept;
    });
    std::string_view deed = "gives the rows in order, to stop at the LIMIT";
    if (definition_.indexes[*index]->kind->offers_bounds) {
      deed = "orders the fragments, to stop at the LIMIT";
    } else if (scan_.gave_up_walk()) {
      deed = "began to give the rows in order, but that was given up for a scan";
    }
    reasons_.order = fmt::format("index {}: {}", scan_.ordered_by(), deed);
  }

  /// Leaves out the unused indexes on fields that only a join without keys tests. The scan takes
  /// such a join for a filter that it cannot judge, while the join's own line has the reason.
  void DropUsesOfJoins() {
    std::vector<FieldRef> joined;
    for (const FeedingJoin& join : bound_.joins) {
      if (!join.rows) joined.insert(joined.end(), join.fields.begin(), join.fields.end());
    }
    for (const JoinNote& join : needs_.joins) {
      joined.insert(joined.end(), join.fields.begin(), join.fields.end());
    }
    const std::vector<FieldRef> filtered = IndexNeeds{.filter = needs_.filter}.TestedFields();
    std::erase_if(reasons_.uses, [&](const IndexUse& use) {
      const std::optional<size_t> index = definition_.FindIndex(use.name);
      if (use.rows_kept || !index) return false;
      const std::vector<FieldRef>& fields = definition_.indexes[*index]->fields;
      return std::ranges::find_first_of(fields, joined) != fields.end() &&
             std::ranges::find_first_of(fields, filtered) == fields.end();
    });
  }

  void DescribeJoins() {
    for (const FeedingJoin& join : bound_.joins) {
      Note("join on ({}): {}", Labels(join.fields),
           join.rows                  ? fmt::format("gave the keys of {} rows", *join.rows)
           : bound_.filters_with_keys ? "had so many rows that a scan is quicker"
                                      : "gives its keys when the query runs");
    }
    for (const JoinNote& join : needs_.joins) {
      if (IndexNeeds{.joins = {join}}.Conditions().empty()) {
        Note("join on ({}): compares an expression that no index can judge", Labels(join.fields));
      } else if (join.has_too_many_keys) {
        Note("join on ({}): is expected to have {} rows, so many that a scan is quicker",
             Labels(join.fields), join.expected_rows);
      } else if (!join.gives_keys) {
        Note("join on ({}): no index can take its keys", Labels(join.fields));
      }
    }
    // The scan was planned without the keys, so it has not asked the indexes that need them.
    for (const auto& index : definition_.indexes) {
      if (!ServesJoin(*index, needs_)) continue;
      const IndexUse awaiting{index->name, kRowsNotCounted, "awaits the keys of a join"};
      const auto use = std::ranges::find(reasons_.uses, index->name, &IndexUse::name);
      if (use == reasons_.uses.end()) {
        reasons_.uses.push_back(awaiting);
      } else if (!use->rows_kept) {
        *use = awaiting;
      }
    }
  }

  void ExplainRowTable() {
    if (UsesIndex()) return;
    QuoteUnjudged();
    if (needs_.Fields().empty()) return NoteNoCondition();
    Note(
        "a row table finds and orders rows only by its primary key ({}); a table with STORE = "
        "COLUMN can have indexes on other columns",
        Labels(definition_.indexes.front()->fields));
  }

  arrow::Status ExplainNumberedTable() {
    const int64_t fewest =
        std::max(kFewestRowsToExplain, table_.lies_in_memory() ? settings_.hash_index_min_rows : 0);
    ARROW_ASSIGN_OR_RAISE(const int64_t rows_left, CountRowsLeft());
    if (rows_left < fewest) {
      if (!UsesIndex() && rows_left >= table_.live_rows() && !bound_.source.snapshot) {
        Note("the table is small enough to scan: it has fewer than {} rows", fewest);
      }
      return arrow::Status::OK();
    }
    if (bound_.notes && !bound_.notes->barrier.empty() && 2 * rows_left > table_.live_rows()) {
      Note("the keys of a join cannot enter {}", bound_.notes->barrier);
    }
    const std::string target = execution_.sources().NameInSql(bound_.source);
    const std::string update = StatementToUpdate(table_, target, needs_.Fields());
    if (!update.empty()) Note("some files are not indexed yet: {}", update);

    const std::optional<TableSample> sample = TakeSample();
    // Only a run or a sample can tell how soon an index's order lets the scan stop.
    if (!sample && !has_run_ && !scan_.ordered_by().empty()) return arrow::Status::OK();
    const IndexChoice choice = ChooseIndexes(table_, needs_, sample ? &*sample : nullptr);
    const bool halves = 2 * choice.share * static_cast<double>(table_.live_rows()) <=
                        static_cast<double>(rows_left);
    const std::string add = halves ? StatementToAdd(table_, target, choice) : "";
    const bool is_served = !choice.indexes.empty() || 2 * rows_left <= table_.live_rows();
    if (add.empty() && is_served) return arrow::Status::OK();

    ExplainConditions(sample);
    if (!add.empty()) {
      Note("an index {} help: {}", sample ? "would" : "may", add);
    } else if (sample && HasPlainConditions()) {
      Note("no index would help: too many rows match, in too many fragments");
    }
    return arrow::Status::OK();
  }

  /// Returns how many rows the scan has read, or else the most that it will.
  arrow::Result<int64_t> CountRowsLeft() const {
    if (has_run_) return scan_.stats().rows_read;
    ARROW_ASSIGN_OR_RAISE(
        const ScanPlan plan,
        Prune(table_.shared_from_this(), bound_.final_filters().rows, settings_, context_.get()));
    return plan.rows.CountRows();
  }

  std::optional<TableSample> TakeSample() const {
    const auto* files = dynamic_cast<const FileList*>(&table_);
    const FileSystem* storage = files != nullptr ? files->storage() : nullptr;
    if (settings_.max_scan_bytes > 0 || (storage != nullptr && storage->is_remote())) return {};
    TableSample sample(table_.shared_from_this(), kRowsSampledToExplain, context_.get());
    for (const FieldRef& field : needs_.Fields()) {
      // It is for the query to report rows that cannot be read, if it needs them.
      if (!sample.Read(field).ok()) return {};
    }
    return sample;
  }

  /// Whether the filter has conditions that indexes can judge, and no others.
  bool HasPlainConditions() const {
    const auto is_column = [&](const FieldRef& field) { return !IsPartition(table_, field); };
    return std::ranges::any_of(needs_.TestedFields(), is_column) &&
           std::ranges::none_of(needs_.joins, &JoinNote::has_too_many_keys) &&
           (!bound_.notes || bound_.notes->unjudged.empty());
  }

  void ExplainConditions(const std::optional<TableSample>& sample) {
    QuoteUnjudged();
    std::vector<FieldRef> bare = needs_.TestedFields();
    std::erase_if(bare,
                  [&](auto& field) { return IsIndexed(field) || IsPartition(table_, field); });
    if (!bare.empty()) Note("no index is on {}", Labels(bare));
    for (const auto& index : definition_.indexes) ExplainMisfit(*index, sample);
    std::vector<FieldRef> unordered;
    for (const auto& first : needs_.first_rows) {
      const FieldRef& field = first->order().front().field;
      if (std::ranges::count(unordered, field) == 0) unordered.push_back(field);
    }
    if (!unordered.empty() && scan_.ordered_by().empty()) {
      Note("no index gives the first rows in the order of {}", Labels(unordered));
    }
    if (needs_.Fields().empty()) NoteNoCondition();
  }

  /// Says why an index on a field of the query does little for it.
  void ExplainMisfit(const IndexDefinition& index, const std::optional<TableSample>& sample) {
    const std::vector<FieldRef> fields = needs_.Fields();
    if (std::ranges::find_first_of(index.fields, fields) == index.fields.end()) return;
    if (index.kind->offers_bounds && sample && !sample->IsClustered(index.fields.front())) {
      Note("index {} can rule out little: the values of {} lie in no order", index.name,
           Labels(index.fields));
    }
    const ConditionList conditions = needs_.Conditions();
    if (index.fields.size() == 1) {
      // The scan itself reports on the indexes of its filter, but not on those of a later join.
      const ConditionList own = ConditionsOn(index.fields.front(), conditions);
      if (std::ranges::any_of(own, [](const Condition* each) { return IsStandIn(*each); }) &&
          std::ranges::count(reasons_.uses, index.name, &IndexUse::name) == 0) {
        reasons_.uses.push_back({.name = index.name, .reason = "it serves no range"});
      }
      return;
    }
    std::vector<FieldRef> missing;
    for (const FieldRef& field : index.fields) {
      // An index that orders rows needs only the columns before the first that the query has.
      if (index.kind->orders_rows && std::ranges::count(fields, field) > 0) break;
      if (std::ranges::count(ConditionsOn(field, conditions), Condition::kIn, &Condition::test) ==
          0) {
        missing.push_back(field);
      }
    }
    if (!missing.empty()) Note("index {} lacks = or IN on {}", index.name, Labels(missing));
  }

  void QuoteUnjudged() {
    if (!bound_.notes) return;
    for (const UnjudgedCondition& condition : bound_.notes->unjudged) {
      Note("no index can judge {}{}", condition.text,
           condition.is_alternative ? ", which is one side of an OR" : "");
    }
  }

  void NoteNoCondition() {
    if (!reasons_.notes.empty()) return;
    const std::vector<FieldRef>& tested = bound_.final_filters().rows.fields;
    if (tested.empty()) return Note("the query has no condition on this table");
    Note("no index can judge the condition on {}", Labels(tested));
  }

  Execution& execution_;
  const ScanSettings& settings_;
  const BoundScan& bound_;
  const TableScan& scan_;
  const Table& table_;
  const TableDefinition& definition_;
  const bool has_run_;
  const IndexNeeds needs_;
  /// Keeps what is read here out of the query's statistics.
  const std::shared_ptr<const ReadContext> context_;
  ScanReasons reasons_;
};

}  // namespace

arrow::Result<ScanReasons> FindScanReasons(Execution& execution, const StartedScan& started,
                                           bool has_run) {
  return ReasonFinder(execution, started, has_run).Find();
}

}  // namespace hayfork
