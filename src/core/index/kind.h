// The kinds of index, and what each declares about itself. The pruner and the planners ask for
// these abilities, and not for a kind by name. So a new kind is its own files and one line in
// kind.cc.

#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"
#include "core/index/index.h"

namespace hayfork {

namespace packs {
class SectionFormat;
}

struct ParameterSpec {
  enum Type : uint8_t {
    kBool,
    kInteger,      ///< from `min` to `max`
    kProbability,  ///< above 0 and below 1
  };

  std::string_view name;
  Type type = kBool;
  int64_t min = 0;
  int64_t max = 0;
};

/// The input for building an index in memory.
struct IndexInput {
  const IndexDefinition& definition;
  const FragmentList& fragments;
  /// The index of the table's previous version, or null. The rows of that version keep their
  /// numbers and values, and the build must take time in proportion to the new rows only.
  const Index* previous = nullptr;
  /// How many leading fragments are the same as in that version. Later ones are new or merged.
  size_t unchanged_fragments = 0;
};

/// How finely an index tells where the matches are.
enum class Granularity : uint8_t {
  /// It keeps or drops whole fragments. Such an index is called a skip index.
  kFragments,
  /// It names single rows. It is asked before the skip indexes, and obeys ProbeLimits::max_rows.
  kRows,
};

/// The types of key that a kind can index.
enum class AcceptedKeys : uint8_t { kAny, kOrdered, kText };

struct IndexKind {
  /// The name that follows USING in SQL.
  std::string_view name;
  /// The command line's option without its "--". With "_" for "-", it is also Spark's keyword.
  std::string_view flag;
  std::vector<ParameterSpec> parameters;

  Granularity granularity = Granularity::kFragments;
  /// The conditions that the kind is made for, which decide when Hayfork recommends it. An index is
  /// shown every condition on its fields, and may make use of others too.
  std::vector<Condition::Test> serves;
  AcceptedKeys accepts = AcceptedKeys::kAny;
  /// Whether one index may cover several fields.
  bool spans_fields = false;
  /// Whether it implements Index::FindKeys, and so can enforce a unique key and serve key lookups.
  bool finds_keys = false;
  /// Whether it implements Index::VisitBounds, which serves ORDER BY with LIMIT.
  bool offers_bounds = false;
  /// Whether it implements Index::Walk, and so can name rows in the order of its fields.
  bool orders_rows = false;

  /// Builds an index in memory.
  arrow::Result<std::shared_ptr<const Index>> (*build)(const IndexInput& input) = nullptr;
  /// Writes and reads the kind's sections in packs (pack/format/section.h).
  const packs::SectionFormat* stored = nullptr;

  bool answers_in_rows() const { return granularity == Granularity::kRows; }
  bool Serves(Condition::Test test) const { return std::ranges::count(serves, test) > 0; }
};

/// Returns every kind. Where several have an ability, the earliest is the one to recommend.
std::span<const IndexKind* const> AllIndexKinds();

/// Returns the kind that is used for primary keys, and for an index that names no kind.
const IndexKind& DefaultIndexKind();

/// Returns the kind to recommend for `test`, or null if no kind is made for it.
const IndexKind* KindServing(Condition::Test test);

arrow::Result<const IndexKind*> FindIndexKind(std::string_view name);

/// Makes the definition of an index on `fields` of `schema`. It fails if the kind cannot take these
/// fields or parameters, or cannot be unique.
arrow::Result<IndexDefinition> DefineIndex(std::string name, const IndexKind& kind,
                                           const arrow::Schema& schema,
                                           const std::vector<FieldRef>& fields, bool unique,
                                           const IndexParameters& parameters);

/// These return a parameter of a definition that DefineIndex made, or nothing if it was not given.
std::optional<bool> BoolParameter(const IndexDefinition& definition, std::string_view name);
std::optional<int64_t> IntegerParameter(const IndexDefinition& definition, std::string_view name);
std::optional<double> ProbabilityParameter(const IndexDefinition& definition,
                                           std::string_view name);

}  // namespace hayfork
