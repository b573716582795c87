#include "core/predicate/row_matcher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/type.h>

#include "core/predicate/field_values.h"
#include "core/predicate/find_bytes.h"
#include "core/predicate/fold_case.h"

namespace hayfork {
namespace {

constexpr size_t kMostKeysWithoutHashes = 4;
constexpr size_t kHashBitsPerKey = 32;
/// Computing this many words in a row costs about as much as computing one by itself.
constexpr int64_t kMostRowsPerWord = 8;

bool HoldsBytes(std::string_view text, std::string_view needle) {
  return needle.empty() || FindBytes(text, needle) != nullptr;
}

/// Whether the values of `rows` lie in one stretch of memory, with few others among them.
bool LieTogether(const ColumnView& view, const std::vector<int32_t>& rows) {
  const arrow::Type::type id = view.data().type->id();
  return (id == arrow::Type::STRING || id == arrow::Type::BINARY) && !rows.empty() &&
         rows.back() - rows.front() < 2 * std::ssize(rows);
}

/// Searches that whole stretch, so that a rare needle costs nothing for each row. None of `rows`
/// may be NULL.
void KeepContaining(const ColumnView& view, std::string_view needle, std::vector<int32_t>* rows) {
  const std::string_view last = view.Bytes(rows->back());
  const char* const end = last.data() + last.size();
  const auto find_from = [&](const char* begin) { return FindBytes({begin, end}, needle); };
  const char* next = find_from(view.Bytes(rows->front()).data());
  size_t kept = 0;
  for (size_t i = 0; i < rows->size() && next != nullptr; ++i) {
    const int32_t row = (*rows)[i];
    const std::string_view text = view.Bytes(row);
    if (next < text.data()) next = find_from(text.data());
    if (next != nullptr && next + needle.size() <= text.data() + text.size()) {
      (*rows)[kept++] = row;
    }
  }
  rows->resize(kept);
}

/// Keeps the rows that pass `test`. No branch depends on its outcome, which is hard to predict.
template <typename Test>
void KeepRowsIf(std::vector<int32_t>* rows, Test test) {
  int32_t* out = rows->data();
  for (const int32_t row : *rows) {
    *out = row;
    out += static_cast<int>(test(row));
  }
  rows->resize(out - rows->data());
}

/// Keeps the rows whose word passes `test`. None of `rows` may be NULL.
template <typename Test>
void KeepWords(const ColumnView& view, std::vector<int32_t>* rows, Test test) {
  if (rows->empty() || rows->back() - rows->front() >= kMostRowsPerWord * std::ssize(*rows)) {
    return KeepRowsIf(rows, [&](int32_t row) { return test(view.Word(row)); });
  }
  std::array<uint64_t, 512> words;
  const int64_t last = rows->back();
  int64_t first = 0;
  int64_t end = 0;
  KeepRowsIf(rows, [&](int32_t row) {
    if (row >= end) [[unlikely]] {
      first = row;
      end = std::min(first + std::ssize(words), last + 1);
      view.Words(first, end - first, words.data());
    }
    return test(words[row - first]);
  });
}

/// Returns the least and the greatest word in a range. Returns nothing if it has none, or if an end
/// is not a word.
std::optional<std::pair<uint64_t, uint64_t>> WordsInRange(const Condition& range) {
  uint64_t least = 0;
  uint64_t most = UINT64_MAX;
  if (range.lower) {
    if (range.lower->key.size() != sizeof(least)) return std::nullopt;
    least = LoadWord(range.lower->key.data());
    if (!range.lower->inclusive && least++ == UINT64_MAX) return std::nullopt;
  }
  if (range.upper) {
    if (range.upper->key.size() != sizeof(most)) return std::nullopt;
    most = LoadWord(range.upper->key.data());
    if (!range.upper->inclusive && most-- == 0) return std::nullopt;
  }
  if (least > most) return std::nullopt;
  return std::pair(least, most);
}

/// Whether testing each entry of the column's dictionary is less work than testing each row.
bool HasFewEntries(const arrow::ArrayData& column, const std::vector<int32_t>& rows) {
  return column.type->id() == arrow::Type::DICTIONARY &&
         static_cast<const arrow::DictionaryType&>(*column.type).index_type()->id() ==
             arrow::Type::INT32 &&
         column.dictionary->length < std::ssize(rows);
}

/// Returns a flag for each of `values`, which is set if `keep(view, places)` keeps its place.
template <typename Keep>
std::vector<uint8_t> PassingPlaces(const arrow::ArrayData& values, Keep keep) {
  std::vector<int32_t> places(values.length);
  std::iota(places.begin(), places.end(), 0);
  const ColumnView view(values);
  keep(view, &places);
  std::vector<uint8_t> passes(values.length);
  for (const int32_t place : places) passes[place] = 1;
  return passes;
}

}  // namespace

RowMatcher::RowMatcher(const Predicate& predicate) : root_(Relax(predicate), &columns_) {
  std::ranges::sort(columns_);
  columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
}

RowMatcher::Node::Node(Predicate relaxed, std::vector<int>* columns)
    : kind(relaxed.kind), condition(std::move(relaxed.condition)) {
  for (Predicate& child : relaxed.children) children.emplace_back(std::move(child), columns);
  if (kind != Predicate::kCondition) return;
  columns->push_back(condition.field.column);
  if (condition.ignore_case) condition.needle = FoldCase(condition.needle);
  const auto is_word = [](const Key& key) { return key.size() == sizeof(uint64_t); };
  if (!condition.keys.empty() && std::ranges::all_of(condition.keys, is_word)) {
    words.emplace(condition.keys);
  }
  if (words || condition.keys.size() <= kMostKeysWithoutHashes) return;
  key_hashes.resize(std::bit_ceil(condition.keys.size() * kHashBitsPerKey));
  for (const Key& key : condition.keys) key_hashes[HashKey(key) & (key_hashes.size() - 1)] = true;
}

void RowMatcher::Node::Keep(const Views& views, const Views& upper_bounds,
                            std::vector<int32_t>* rows) const {
  if (kind == Predicate::kCondition) {
    const ColumnView* view = views(condition.field);
    if (view == nullptr) return;
    if (const ColumnView* upper = upper_bounds ? upper_bounds(condition.field) : nullptr) {
      if (!condition.field.is_nested()) KeepOverlapping(*view, *upper, rows);
    } else if (condition.field.is_computed()) {
      KeepComputed(*view, rows);
    } else if (condition.field.is_nested()) {
      KeepNested(*view, rows);
    } else {
      KeepSatisfying(*view, rows);
    }
  } else if (kind == Predicate::kAnd) {
    for (const Node& child : children) child.Keep(views, upper_bounds, rows);
  } else {
    std::vector<int32_t> kept;
    for (const Node& child : children) {
      std::vector<int32_t> own = *rows;
      child.Keep(views, upper_bounds, &own);
      const std::vector<int32_t> before = std::exchange(kept, {});
      std::ranges::set_union(before, own, std::back_inserter(kept));
    }
    *rows = std::move(kept);
  }
}

void RowMatcher::Node::KeepOverlapping(const ColumnView& lower, const ColumnView& upper,
                                       std::vector<int32_t>* rows) const {
  KeyBuffer lower_buffer;
  KeyBuffer upper_buffer;
  std::erase_if(*rows, [&](int32_t row) {
    if (lower.IsNull(row)) return condition.test != Condition::kIsNull;
    const std::string_view least = lower.KeyAt(row, lower_buffer);
    const std::string_view most = upper.KeyAt(row, upper_buffer);
    if (condition.test == Condition::kIn) {
      const auto key = std::lower_bound(condition.keys.begin(), condition.keys.end(), least);
      return key == condition.keys.end() || most < *key;
    }
    if (condition.test == Condition::kRange)
      return !condition.AboveLower(most) || !condition.BelowUpper(least);
    return condition.test == Condition::kIsNull;
  });
}

void RowMatcher::Node::KeepNested(const ColumnView& column, std::vector<int32_t>* rows) const {
  if (rows->empty()) return;
  const arrow::Result<FieldValues> values = ExtractField(column.data(), condition.field.path);
  if (!values.ok()) return;  // keeping a row is never wrong
  const ColumnView view(*values->data);
  if (!condition.field.is_elements()) return KeepSatisfying(view, rows);

  const std::vector<int32_t>& starts = values->starts;
  std::vector<int32_t> elements;
  for (const int32_t row : *rows) {
    for (int32_t i = starts[row]; i < starts[row + 1]; ++i) elements.push_back(i);
  }
  KeepSatisfying(view, &elements);
  std::erase_if(*rows, [&](int32_t row) {
    const auto first = std::ranges::lower_bound(elements, starts[row]);
    return first == elements.end() || *first >= starts[row + 1];
  });
}

// A function costs more than a test, so it is computed for as few values as possible.
void RowMatcher::Node::KeepComputed(const ColumnView& column, std::vector<int32_t>* rows) const {
  const arrow::ArrayData& data = column.data();
  if (HasFewEntries(data, *rows)) {
    const std::vector<uint8_t> passes =
        PassingPlaces(*data.dictionary, [&](auto& view, auto* all) { KeepNested(view, all); });
    const auto* indices = data.GetValues<int32_t>(1);
    return KeepRowsIf(rows, [&](int32_t row) {
      return column.IsNull(row) ? condition.test == Condition::kIsNull : passes[indices[row]] != 0;
    });
  }
  if (rows->empty() || 2 * std::ssize(*rows) > data.length) return KeepNested(column, rows);
  const arrow::Int32Array places(std::ssize(*rows), arrow::Buffer::Wrap(*rows));
  const auto taken = arrow::compute::Take(*arrow::MakeArray(data.Copy()), places);
  if (!taken.ok()) return KeepNested(column, rows);
  const std::vector<uint8_t> passes =
      PassingPlaces(*(*taken)->data(), [&](auto& view, auto* all) { KeepNested(view, all); });
  KeepRowsIf(rows, [&, place = size_t{0}](int32_t) mutable { return passes[place++] != 0; });
}

bool RowMatcher::Node::HasKey(std::string_view key) const {
  if (words) return key.size() == sizeof(uint64_t) && words->Contains(LoadWord(key.data()));
  if (key_hashes.empty()) return std::ranges::find(condition.keys, key) != condition.keys.end();
  return key_hashes[HashKey(key) & (key_hashes.size() - 1)] &&
         std::binary_search(condition.keys.begin(), condition.keys.end(), key);
}

void RowMatcher::Node::KeepSatisfying(const ColumnView& view, std::vector<int32_t>* rows) const {
  if (condition.test == Condition::kIsNull) {
    return KeepRowsIf(rows, [&](int32_t row) { return view.IsNull(row); });
  }
  if (view.may_have_nulls()) KeepRowsIf(rows, [&](int32_t row) { return !view.IsNull(row); });
  if (HasFewEntries(view.data(), *rows)) {
    const std::vector<uint8_t> passes = PassingPlaces(
        *view.data().dictionary, [&](auto& entries, auto* all) { KeepSatisfying(entries, all); });
    const auto* indices = view.data().GetValues<int32_t>(1);
    return KeepRowsIf(rows, [&](int32_t row) { return passes[indices[row]] != 0; });
  }
  KeyBuffer buffer;
  const auto keep = [&](auto test) {
    KeepRowsIf(rows, [&](int32_t row) { return test(view.KeyAt(row, buffer)); });
  };
  const bool is_in = condition.test == Condition::kIn;
  switch (condition.test) {
    case Condition::kIsNull:
    case Condition::kIsNotNull:
      break;
    case Condition::kIn:
    case Condition::kNotIn:
      if (words && view.is_word()) {
        KeepWords(view, rows, [&](uint64_t word) { return words->Contains(word) == is_in; });
        break;
      }
      keep([&](std::string_view key) { return HasKey(key) == is_in; });
      break;
    case Condition::kRange:
      if (const auto ends = view.is_word() ? WordsInRange(condition) : std::nullopt) {
        KeepWords(view, rows,
                  [least = ends->first, span = ends->second - ends->first](uint64_t word) {
                    return word - least <= span;
                  });
        break;
      }
      keep([&](std::string_view key) {
        return condition.AboveLower(key) && condition.BelowUpper(key);
      });
      break;
    case Condition::kContains:
      if (!condition.ignore_case && !condition.needle.empty() && LieTogether(view, *rows)) {
        KeepContaining(view, condition.needle, rows);
        break;
      }
      keep([&](std::string_view text) {
        return condition.ignore_case ? HoldsBytes(FoldCase(text), condition.needle)
                                     : HoldsBytes(text, condition.needle);
      });
      break;
  }
}

}  // namespace hayfork
