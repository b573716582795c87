// The kinds of index. A new kind is its own code, and one line in kind.cc.

#pragma once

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

/// What an index over fragments in memory is built from.
struct IndexInput {
  const IndexDefinition& definition;
  const FragmentList& fragments;
  /// The index of the table's previous version, or null. That version's rows keep their numbers
  /// and their values. The work done must follow what is new, not the table's size.
  const Index* previous = nullptr;
  /// How many leading fragments are as they were in that version. Later ones are new or merged.
  size_t unchanged_fragments = 0;
};

struct IndexKind {
  /// As written after USING.
  std::string_view name;
  /// As written on the command line, after "--".
  std::string_view flag;
  std::vector<ParameterSpec> parameters;

  /// Its indexes are KeyFinders: they may span several columns, and be unique.
  bool finds_rows = false;
  /// Its indexes offer VisitBounds.
  bool bounds_keys = false;
  bool needs_text = false;
  bool needs_order = false;

  arrow::Result<std::shared_ptr<const Index>> (*build)(const IndexInput& input) = nullptr;
  /// Its form in index packs (pack/format/section.h).
  const packs::SectionFormat* stored = nullptr;
};

std::span<const IndexKind* const> AllIndexKinds();

/// The kind that keys get, and an index that names none.
const IndexKind& DefaultIndexKind();

arrow::Result<const IndexKind*> FindIndexKind(std::string_view name);

/// Checks that a kind fits its fields, which are those of `schema`, and its parameters.
arrow::Result<IndexDefinition> DefineIndex(std::string name, const IndexKind& kind,
                                           const arrow::Schema& schema,
                                           const std::vector<FieldRef>& fields, bool unique,
                                           const IndexParameters& parameters);

/// A parameter of a checked definition, if it was given.
std::optional<bool> BoolParameter(const IndexDefinition& definition, std::string_view name);
std::optional<int64_t> IntegerParameter(const IndexDefinition& definition, std::string_view name);
std::optional<double> ProbabilityParameter(const IndexDefinition& definition,
                                           std::string_view name);

}  // namespace hayfork
