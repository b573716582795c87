#include "engine/advice/advisor.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <arrow/api.h>
#include <arrow/compute/cast.h>

#include "core/base/hash.h"

namespace hayfork {
namespace {

constexpr int64_t kLookupsPerFragment = 8;
/// A lookup in a table of fewer rows would decode about as many pages as a scan does.
constexpr int64_t kLeastAdvisedRows = 4096;
/// In a table of fewer fragments, only an index that answers in rows can help.
constexpr int64_t kLeastFragments = 3;
/// An index helps if a lookup touches at most this fraction of the other fragments.
constexpr double kMostTouched = 0.25;
/// An index that answers in rows also helps if a lookup reads at most this fraction of the rows.
constexpr double kFewRowsRead = 0.02;
constexpr double kMostTouchedForFewRows = 0.75;
/// Under this, a column counts as ordered, and its cheapest index serves keys as well.
constexpr double kMostTouchedInOrder = 0.1;
constexpr size_t kLeastSentenceBytes = 16;
constexpr size_t kMostEntries = 16;
/// A map's key counts if one row in this many has it.
constexpr int64_t kRarestEntry = 100;

/// Returns the keys that most rows have, in a sample of maps.
arrow::Result<std::vector<std::string>> CommonKeys(const ColumnSample& maps) {
  std::map<std::string, int64_t, std::less<>> counts;
  int64_t rows = 0;
  for (const auto& fragment : maps.fragments()) {
    const arrow::MapArray map(fragment->batch()->column_data(0));
    const int32_t first = map.value_offset(0);
    const auto keys = map.keys()->Slice(first, map.value_offset(map.length()) - first);
    ARROW_ASSIGN_OR_RAISE(const auto texts, arrow::compute::Cast(*keys, arrow::utf8()));
    for (const auto key : static_cast<const arrow::StringArray&>(*texts)) {
      if (key) ++counts[std::string(*key)];
    }
    rows += map.length();
  }
  std::vector<std::string> keys;
  for (const auto& [key, count] : counts) {
    if (count * kRarestEntry >= rows) keys.push_back(key);
  }
  std::ranges::stable_sort(keys, std::greater(),
                           [&](const std::string& key) { return counts.at(key); });
  keys.resize(std::min(keys.size(), kMostEntries));
  return keys;
}

/// Adds the paths to values with keys that lie under `path`, which leads to a value of `type`. They
/// take in every struct member and list, and the common entries of a map.
arrow::Status AddInnerFields(const ColumnSample& sample, const arrow::DataType& type,
                             const FieldPath& path, std::vector<FieldPath>* found) {
  const auto descend = [&](const arrow::DataType& inner, FieldStep step) {
    FieldPath longer = path;
    longer.push_back(std::move(step));
    return AddInnerFields(sample, inner, longer, found);
  };
  if (KeyTypeOf(type)) {
    found->push_back(path);
  } else if (type.id() == arrow::Type::STRUCT) {
    for (const auto& member : type.fields()) {
      ARROW_RETURN_NOT_OK(descend(*member->type(), {FieldStep::kMember, member->name()}));
    }
  } else if (type.id() == arrow::Type::MAP) {
    const auto& map = static_cast<const arrow::MapType&>(type);
    const arrow::Type::type keys = map.key_type()->id();
    if (keys != arrow::Type::STRING && !arrow::is_integer(keys)) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const ColumnSample maps, sample.Inside(path));
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> common, CommonKeys(maps));
    for (const std::string& key : common) {
      ARROW_RETURN_NOT_OK(descend(*map.item_type(), {FieldStep::kEntry, key}));
    }
  } else if (arrow::is_list(type.id()) && KeyTypeOf(*type.field(0)->type())) {
    return descend(*type.field(0)->type(), {FieldStep::kElements});
  }
  return arrow::Status::OK();
}

std::string_view LongestWord(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\n=,;:/?&\"'()[]{}";
  std::string_view longest;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
    if (word.size() > longest.size()) longest = word;
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return longest;
}

class ColumnAdvisor {
 public:
  ColumnAdvisor(const ColumnSample& sample, FieldRef field, const KeyType& type,
                bool has_fragments_to_skip, const ReadContext& context)
      : sample_(sample),
        field_(std::move(field)),
        type_(type),
        has_fragments_to_skip_(has_fragments_to_skip),
        context_(context) {
    for (int origin = 0; origin < std::ssize(sample.fragments()); ++origin) PickValues(origin);
  }

  /// Advises for the queries that are usual on such values.
  arrow::Result<Advice> ForAnyQuery() const {
    if (values_.empty()) return Advice{.fields = {field_}, .reason = "it holds only NULL"};
    if (HoldsSentences()) {
      if (has_fragments_to_skip_) return ForSubstrings();
      return Advice{
          .fields = {field_},
          .reason = "an index would not help: a search for a word has too few fragments to skip"};
    }
    if (has_fragments_to_skip_ && type_.family != KeyType::kUnordered) {
      ARROW_ASSIGN_OR_RAISE(Advice ordered, ForBounds());
      if (ordered.kind != nullptr) return ordered;
    }
    // Amounts and times are asked for by range, and other values by key.
    if (type_.family == KeyType::kFloat || type_.scale > 0 || type_.counts_time()) {
      return ForRows(
          **std::ranges::find_if(AllIndexKinds(), &IndexKind::orders_rows),
          has_fragments_to_skip_
              ? "its values lie in no order; serves narrow ranges and ORDER BY with LIMIT"
              : "serves narrow ranges and ORDER BY with LIMIT");
    }
    return ForRows(*KindServing(Condition::kIn), "few rows share a value; serves = and IN");
  }

 private:
  void PickValues(int origin) {
    const Fragment& fragment = *sample_.fragments()[origin];
    const ColumnView& view = fragment.column(0);
    const int64_t step = std::max<int64_t>(fragment.num_rows() / kLookupsPerFragment, 1);
    KeyBuffer buffer;
    for (int64_t begin = 0; begin < fragment.num_rows(); begin += step) {
      // An odd start keeps out of step with values that repeat in a cycle.
      int64_t row = begin + static_cast<int64_t>(HashWord(begin + origin) % step);
      while (row < fragment.num_rows() && view.IsNull(row)) ++row;
      if (row >= fragment.num_rows()) return;
      values_.push_back({Predicate::In({}, {Key(view.KeyAt(row, buffer))}).condition, origin});
    }
  }

  bool HoldsSentences() const {
    const auto is_sentence = [](const TrialLookup& value) {
      const Key& text = value.condition.keys[0];
      return text.size() >= kLeastSentenceBytes && LongestWord(text).size() < text.size();
    };
    return type_.family == KeyType::kText &&
           std::ranges::count_if(values_, is_sentence) > std::ssize(values_) / 2;
  }

  Advice Judge(const IndexKind& kind, const TrialOutcome& outcome, bool helps, std::string_view use,
               std::string_view what) const {
    if (helps) return {{field_}, &kind, outcome, false, std::string(use)};
    return {{field_},
            nullptr,
            outcome,
            false,
            fmt::format("an index would not help: {} in {:.0f}% of the fragments", what,
                        100 * outcome.others_touched)};
  }

  arrow::Result<Advice> ForBounds() const {
    const IndexKind& kind = *KindServing(Condition::kRange);
    ARROW_ASSIGN_OR_RAISE(const TrialOutcome outcome, sample_.Try(kind, values_, context_));
    return Judge(kind, outcome, outcome.others_touched <= kMostTouchedInOrder,
                 "its values lie in order; serves ranges and =", "even a narrow range may lie");
  }

  /// Tries a kind that answers in rows.
  arrow::Result<Advice> ForRows(const IndexKind& kind, std::string_view use) const {
    ARROW_ASSIGN_OR_RAISE(const TrialOutcome outcome, sample_.Try(kind, values_, context_));
    if (!has_fragments_to_skip_) {
      if (outcome.rows_read <= kFewRowsRead)
        return Advice{{field_}, &kind, outcome, false, std::string(use)};
      return Advice{
          {field_},
          nullptr,
          outcome,
          false,
          fmt::format("an index would not help: a typical value is in {:.0f}% of the rows",
                      100 * outcome.rows_read)};
    }
    const bool helps =
        outcome.others_touched <= kMostTouched ||
        (outcome.rows_read <= kFewRowsRead && outcome.others_touched <= kMostTouchedForFewRows);
    return Judge(kind, outcome, helps, use, "a typical value is");
  }

  /// Tries a search for the longest word of each sampled value.
  arrow::Result<Advice> ForSubstrings() const {
    std::vector<TrialLookup> lookups;
    for (const TrialLookup& value : values_) {
      const std::string word(LongestWord(value.condition.keys[0]));
      if (word.empty()) continue;
      lookups.push_back({Predicate::Contains({}, word, false).condition, value.origin});
    }
    const IndexKind& kind = *KindServing(Condition::kContains);
    ARROW_ASSIGN_OR_RAISE(const TrialOutcome outcome, sample_.Try(kind, lookups, context_));
    return Judge(kind, outcome, outcome.others_touched <= 2 * kMostTouched,
                 "serves LIKE and regular expressions with a rare word", "a typical word is");
  }

  const ColumnSample& sample_;
  const FieldRef field_;
  const KeyType type_;
  const bool has_fragments_to_skip_;
  const ReadContext& context_;
  /// Lookups of keys that the sample holds.
  std::vector<TrialLookup> values_;
};

arrow::Result<std::vector<Advice>> AdviseOn(const FolderTable& table, int column,
                                            const ReadContext& context) {
  const TableDefinition& definition = *table.definition();
  const FieldRef whole{column};
  const auto none = [&](std::string_view reason) {
    return std::vector{Advice{.fields = {whole}, .reason = std::string(reason)}};
  };
  if (const std::string obstacle = ObstacleToIndex(table, column); !obstacle.empty()) {
    return none(obstacle);
  }
  TableSample rows(table.shared_from_this(), kRowsSampledToAdvise, &context);
  ARROW_ASSIGN_OR_RAISE(const ColumnSample sample, ColumnSample::OfFields(rows, {&whole, 1}));
  std::vector<FieldPath> paths;
  ARROW_RETURN_NOT_OK(
      AddInnerFields(sample, *definition.schema->field(column)->type(), {}, &paths));
  if (paths.empty()) return none("no index takes its type");
  std::vector<Advice> all;
  for (FieldPath& path : paths) {
    const FieldRef field{column, std::move(path)};
    ARROW_ASSIGN_OR_RAISE(const ColumnSample inside, sample.Inside(field.path));
    const ColumnAdvisor advisor(
        inside, field, *KeyTypeOf(*FieldType(*definition.schema, field)),
        CountFragments(table.row_limit(), kDefaultFragmentRows) >= kLeastFragments, context);
    ARROW_ASSIGN_OR_RAISE(Advice advice, advisor.ForAnyQuery());
    advice.exists = std::ranges::any_of(definition.indexes, [&](const auto& index) {
      return index->kind == advice.kind && index->fields == advice.fields;
    });
    all.push_back(std::move(advice));
  }
  return all;
}

}  // namespace

bool IsSmallEnoughToScan(const FolderTable& table) { return table.row_limit() < kLeastAdvisedRows; }

std::string ObstacleToIndex(const FolderTable& table, int column) {
  const arrow::DataType& type = *table.definition()->schema->field(column)->type();
  if (table.columns().path_values(column))
    return "it is a partition, which prunes without an index";
  if (!table.columns().IndexFault(column).ok()) return "the files disagree about its type or name";
  if (!KeyTypeOf(type) && type.num_fields() == 0) return "no index takes its type";
  if (!IsSmallEnoughToScan(table)) return "";
  return fmt::format(
      "an index would not help: a table of fewer than {} rows is small enough to scan",
      kLeastAdvisedRows);
}

arrow::Result<std::vector<Advice>> Advise(const FolderTable& table, const ReadContext& context,
                                          const std::function<void(const Progress&)>& on_progress) {
  std::vector<Advice> all;
  const int width = table.definition()->schema->num_fields();
  for (int column = 0; column < width; ++column) {
    if (on_progress) on_progress({"sampling", column, width});
    ARROW_ASSIGN_OR_RAISE(std::vector<Advice> own, AdviseOn(table, column, context));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace hayfork
