#include "core/index/kind.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/bloom/bloom_kind.h"
#include "core/index/hash/hash_kind.h"
#include "core/index/min_max/min_max_kind.h"
#include "core/index/ngram/ngram_kind.h"
#include "core/index/sorted/sorted_kind.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

std::optional<bool> ParseBool(std::string_view text) {
  if (SameName(text, "true")) return true;
  if (SameName(text, "false")) return false;
  return std::nullopt;
}

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

arrow::Status CheckParameter(const IndexKind& kind, const std::string& name,
                             const std::string& value) {
  const auto spec = std::ranges::find(kind.parameters, name, &ParameterSpec::name);
  if (spec == kind.parameters.end()) {
    if (kind.parameters.empty()) return Invalid("{} takes no parameters", kind.name);
    std::vector<std::string_view> known;
    known.reserve(kind.parameters.size());
    for (const ParameterSpec& other : kind.parameters) known.push_back(other.name);
    return Invalid("{} has no parameter \"{}\"; it takes {}", kind.name, name,
                   fmt::join(known, ", "));
  }
  if (spec->type == ParameterSpec::kBool) {
    if (!ParseBool(value)) return Invalid("{} must be true or false, not {}", name, value);
  } else if (spec->type == ParameterSpec::kInteger) {
    const auto number = ParseNumber<int64_t>(value);
    if (!number || *number < spec->min || *number > spec->max) {
      return Invalid("{} must be a whole number from {} to {}, not {}", name, spec->min, spec->max,
                     value);
    }
  } else if (const auto p = ParseNumber<double>(value); !(p && *p > 0 && *p < 1)) {
    return Invalid("{} must be above 0 and below 1, not {}", name, value);
  }
  return arrow::Status::OK();
}

std::string WayInside(const arrow::Field& field) {
  const arrow::DataType& type = *field.type();
  if (type.id() == arrow::Type::STRUCT && type.num_fields() > 0) {
    return fmt::format("; name a member, as in {}.{}", field.name(), type.field(0)->name());
  }
  if (type.id() == arrow::Type::MAP)
    return fmt::format("; name an entry, as in {}['key']", field.name());
  return arrow::is_list(type.id()) ? fmt::format("; name its elements, as in {}[]", field.name())
                                   : "";
}

bool Accepts(const IndexKind& kind, const KeyType& key) {
  if (kind.accepts == AcceptedKeys::kText) return key.family == KeyType::kText;
  return kind.accepts == AcceptedKeys::kAny || key.family != KeyType::kUnordered;
}

/// Returns the names of the kinds that serve `test` on keys of this type, as "a or b".
std::string NamesServing(Condition::Test test, const KeyType& key) {
  std::vector<std::string_view> names;
  for (const IndexKind* kind : AllIndexKinds()) {
    if (kind->Serves(test) && Accepts(*kind, key)) names.push_back(kind->name);
  }
  return fmt::format("{}", fmt::join(names, " or "));
}

arrow::Result<KeyType> CheckColumn(const IndexKind& kind, const arrow::Field& field) {
  const std::optional<KeyType> key = KeyTypeOf(*field.type());
  const auto misfit = [&](std::string_view need, std::string_view advice) {
    return Invalid("{} needs {}, but \"{}\" is {}{}", kind.name, need, field.name(),
                   SqlTypeName(*field.type()), advice);
  };
  if (!key) return misfit("a column of single values", WayInside(field));
  if (!Accepts(kind, *key)) {
    const std::string for_ranges = NamesServing(Condition::kRange, *key);
    const std::string for_equality = NamesServing(Condition::kIn, *key);
    return misfit(
        kind.accepts == AcceptedKeys::kText ? "a text column" : "a column that it can order",
        for_ranges.empty()
            ? "; for equality use " + for_equality
            : fmt::format("; for ranges use {}, for equality {}", for_ranges, for_equality));
  }
  return *key;
}

const std::string* Given(const IndexDefinition& definition, std::string_view name) {
  const auto found = definition.parameters.find(std::string(name));
  return found == definition.parameters.end() ? nullptr : &found->second;
}

}  // namespace

std::span<const IndexKind* const> AllIndexKinds() {
  static const std::array kinds = {&HashKind(), &BloomKind(), &NgramKind(), &MinMaxKind(),
                                   &SortedKind()};
  return kinds;
}

const IndexKind& DefaultIndexKind() { return *AllIndexKinds().front(); }

const IndexKind* KindServing(Condition::Test test) {
  for (const IndexKind* kind : AllIndexKinds()) {
    if (kind->Serves(test)) return kind;
  }
  return nullptr;
}

arrow::Result<const IndexKind*> FindIndexKind(std::string_view name) {
  std::vector<std::string_view> known;
  for (const IndexKind* kind : AllIndexKinds()) {
    if (SameName(kind->name, name)) return kind;
    known.push_back(kind->name);
  }
  return Invalid("there is no index kind \"{}\"; the kinds are {}", name, fmt::join(known, ", "));
}

arrow::Result<IndexDefinition> DefineIndex(std::string name, const IndexKind& kind,
                                           const arrow::Schema& schema,
                                           const std::vector<FieldRef>& fields, bool unique,
                                           const IndexParameters& parameters) {
  if (fields.empty()) return Invalid("an index needs a column");
  if (!kind.spans_fields && fields.size() > 1) {
    return Invalid("{} covers one column; add an index for each", kind.name);
  }
  if (!kind.finds_keys && unique) {
    return Invalid("{} cannot be unique; use {}", kind.name, DefaultIndexKind().name);
  }
  IndexDefinition definition{.name = std::move(name), .kind = &kind, .unique = unique};
  for (const FieldRef& field : fields) {
    const std::string label = FieldLabel(schema, field);
    if (std::ranges::count(fields, field) > 1) {
      return Invalid("column \"{}\" is listed twice", label);
    }
    if (unique && !std::ranges::all_of(field.path, &FieldStep::is_function)) {
      return Invalid("a key is made of whole columns, and {} lies inside one", label);
    }
    if (field.is_elements() && fields.size() > 1) {
      return Invalid("an index on the elements {} can cover nothing else", label);
    }
    ARROW_ASSIGN_OR_RAISE(KeyType key,
                          CheckColumn(kind, arrow::Field(label, FieldType(schema, field))));
    definition.fields.push_back(field);
    definition.key_types.push_back(key);
  }
  for (const auto& [written, value] : parameters) {
    const std::string parameter = AsciiLower(written);
    ARROW_RETURN_NOT_OK(CheckParameter(kind, parameter, value));
    definition.parameters[parameter] = value;
  }
  return definition;
}

std::optional<bool> BoolParameter(const IndexDefinition& definition, std::string_view name) {
  const std::string* text = Given(definition, name);
  return text != nullptr ? ParseBool(*text) : std::nullopt;
}

std::optional<int64_t> IntegerParameter(const IndexDefinition& definition, std::string_view name) {
  const std::string* text = Given(definition, name);
  return text != nullptr ? ParseNumber<int64_t>(*text) : std::nullopt;
}

std::optional<double> ProbabilityParameter(const IndexDefinition& definition,
                                           std::string_view name) {
  const std::string* text = Given(definition, name);
  return text != nullptr ? ParseNumber<double>(*text) : std::nullopt;
}

}  // namespace hayfork
