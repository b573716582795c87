#include "sql/lane/bound_lookup.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "sql/duck.h"
#include "sql/execution_host.h"
#include "sql/parse/parse.h"

namespace hayfork {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;

/// Returns a number for what kind of literal or parameter an argument is.
uint64_t TypeOfArgument(const Argument& argument, std::span<const Value> parameters) {
  if (argument.parameter < 0) return argument.token.kind;
  const Value::Content& content = parameters[argument.parameter].content();
  uint64_t type = (uint64_t{1} + argument.parameter) << 32 | content.index();
  if (const auto* scalar = std::get_if<ScalarPtr>(&content)) {
    const arrow::DataType& given = *(*scalar)->type;
    type |= uint64_t{(*scalar)->is_valid} << 8 | static_cast<uint64_t>(given.id()) << 16;
    if (given.num_fields() == 1) type |= static_cast<uint64_t>(given.field(0)->type()->id()) << 24;
  }
  return type;
}

/// Compares two values of one TypeOfArgument. It tells 0 from -0.
bool IsSameParameter(const Value& a, const Value& b) {
  if (const auto* scalar = std::get_if<ScalarPtr>(&a.content())) {
    return (*scalar)->Equals(*std::get<ScalarPtr>(b.content()),
                             arrow::EqualOptions().signed_zeros_equal(false));
  }
  const auto* number = std::get_if<double>(&a.content());
  return a.content() == b.content() &&
         (number == nullptr ||
          std::signbit(*number) == std::signbit(std::get<double>(b.content())));
}

/// Serves a binding as `inner` would, and notes in `bound` the names that it resolves.
class NameRecorder final : public QueryHost {
 public:
  NameRecorder(std::shared_ptr<QueryHost> inner, Execution& execution, BoundLookup& bound)
      : inner_(std::move(inner)), execution_(execution), bound_(bound) {}

  std::string time_zone() const override { return inner_->time_zone(); }
  bool is_guest() const override { return inner_->is_guest(); }
  bool cancelled() const override { return inner_->cancelled(); }
  std::span<const Value> parameters() const override { return inner_->parameters(); }

  arrow::Result<std::optional<Source>> Resolve(std::span<const std::string> parts) override {
    arrow::Result<std::optional<Source>> source = inner_->Resolve(parts);
    if (source.status().IsIOError()) storage_error_ = source.status();
    if (!source.ok()) return source;
    TableName name{.name = parts.back()};
    if (parts.size() > 1) name.schema = parts[parts.size() - 2];
    const CatalogSnapshot& catalog = execution_.catalog();
    const CatalogEntry* entry = catalog.FindToRead(name);
    if (entry != nullptr && catalog.Find(name) == nullptr)
      bound_.views.emplace_back(name.Key(), nullptr);
    if (entry != nullptr) name = entry->name;

    if (entry != nullptr && entry->view() != nullptr) {
      bound_.views.emplace_back(name.Key(), catalog.entries.at(name.Key()));
      reads_other_ |= entry->text_view() != nullptr;
    } else if (*source && !(*source)->is_view() &&
               (entry != nullptr || execution_.sources().FindFiles(name))) {
      name.is_text = entry == nullptr;
      tables_.push_back({name, name.Key(), (*source)->definition().schema, entry == nullptr});
      sources_.push_back(**source);
    } else {
      reads_other_ = true;
    }
    return source;
  }

  const arrow::Status& storage_error() const { return storage_error_; }
  /// Whether some name was neither a table, nor Parquet files, nor a plain view.
  bool reads_other() const { return reads_other_; }
  const std::vector<LookupTable>& tables() const { return tables_; }

  /// Returns the name that gave `source`, or null. Several paths may give one table.
  const LookupTable* Find(const Source& source) const {
    const auto found = std::ranges::find_if(sources_, [&](const Source& each) {
      return each.name == source.name && each.table == source.table &&
             each.snapshot == source.snapshot;
    });
    return found != sources_.end() ? &tables_[found - sources_.begin()] : nullptr;
  }

 private:
  const std::shared_ptr<QueryHost> inner_;
  Execution& execution_;
  BoundLookup& bound_;
  std::vector<LookupTable> tables_;
  std::vector<Source> sources_;  // for each of `tables_`
  arrow::Status storage_error_;
  bool reads_other_ = false;
};

/// Finds the arguments of `text` in `sql`, which is the same statement as DuckDB will get it.
std::optional<std::vector<ArgumentPlace>> PlacesIn(std::string_view sql, const LookupText& text) {
  LookupText same;
  const auto is_same = [](const Argument& a, const Argument& b) {
    return a.parameter == b.parameter && (a.parameter >= 0 || a.token.text == b.token.text);
  };
  if (!same.Read(sql) || !std::ranges::equal(same.arguments, text.arguments, is_same)) return {};
  const auto offset = [&](const Token& token) -> size_t { return token.text.data() - sql.data(); };
  const std::vector<Token> tokens = Tokenize(sql);
  std::vector<ArgumentPlace> places;
  for (size_t i = 1; places.size() < same.arguments.size(); ++i) {
    if (offset(tokens[i]) != offset(same.arguments[places.size()].token)) continue;
    const Token& before = tokens[i - 1];
    places.push_back(
        {tokens[i].text, offset(tokens[i]), offset(before),
         before.Is("LIMIT") || before.Is("OFFSET") || before.Is("FIRST") || before.Is("NEXT")});
  }
  return places;
}

void RecordPinnedArguments(const LookupReading& reading, const LookupText& text,
                           std::span<const Value> parameters, BoundLookup* bound) {
  // Without an alias, EXISTS is named after its text, and so after its literals.
  const bool names_show_literals =
      std::ranges::any_of(bound->query.outputs, [](const auto& output) {
        return output.kind == LookupOutput::kExists && output.name->find('(') != std::string::npos;
      });
  for (size_t i = 0; i < text.arguments.size(); ++i) {
    const auto& [token, parameter] = text.arguments[i];
    if (reading.may_vary[i] && (parameter >= 0 || !names_show_literals)) continue;
    bound->pinned_arguments.push_back(
        {i, std::string(token.text), parameter >= 0 ? parameters[parameter] : Value()});
  }
}

}  // namespace

bool BoundLookup::Fits(const LookupText& text, std::span<const Value> parameters,
                       std::string_view zone, const CatalogSnapshot& catalog) const {
  if (zone != time_zone || is_stale.load(std::memory_order_relaxed)) return false;
  for (size_t i = 0; i < argument_types.size(); ++i) {
    if (argument_types[i] != TypeOfArgument(text.arguments[i], parameters)) return false;
  }
  for (const PinnedArgument& fixed : pinned_arguments) {
    const auto& [token, parameter] = text.arguments[fixed.argument];
    if (token.text != fixed.text) return false;
    if (parameter >= 0 && !IsSameParameter(parameters[parameter], fixed.parameter)) return false;
  }
  const auto find = [&](const std::string& key) {
    const auto found = catalog.entries.find(key);
    return found != catalog.entries.end() ? found->second.get() : nullptr;
  };
  return std::ranges::all_of(views,
                             [&](auto& view) { return find(view.first) == view.second.get(); }) &&
         std::ranges::all_of(tables, [&](const LookupTable& table) {
           const CatalogEntry* entry = find(table.key);
           if (entry == nullptr || table.is_path) return entry == nullptr && table.is_path;
           // The columns of files are compared when they have been listed.
           return entry->files() != nullptr ||
                  (entry->writable() != nullptr && entry->columns()->Equals(*table.columns));
         });
}

arrow::Result<BoundLookupPtr> BindLookup(Duck& duck, const std::shared_ptr<Execution>& execution,
                                         const LookupText& text) {
  auto bound = std::make_shared<BoundLookup>();
  bound->time_zone = execution->settings().time_zone;
  for (const Argument& argument : text.arguments) {
    bound->argument_types.push_back(TypeOfArgument(argument, execution->parameters()));
  }
  const arrow::Result<ParsedStatement> parsed = ParseStatement(text.sql);
  const auto* numbered = parsed.ok() ? std::get_if<ast::Query>(&parsed->statement) : nullptr;
  if (numbered == nullptr) return nullptr;
  const auto query = duck.Prepare(*execution, numbered->sql, /*generated=*/false);
  if (query.status().IsIOError()) return query.status();
  // The arguments are known by their offsets, which a change of the text would move.
  if (!query.ok() || query->is_rewritten) return nullptr;
  const std::optional<std::vector<ArgumentPlace>> places = PlacesIn(*query->sql, text);
  if (!places) return nullptr;

  const auto names =
      std::make_shared<NameRecorder>(MakeQueryHost(execution, duck), *execution, *bound);
  arrow::Result<LookupReading> reading = duck.BindLookup(names, query->parsed, *places);
  ARROW_RETURN_NOT_OK(names->storage_error());
  if (!reading.ok()) return nullptr;
  bound->refusal = reading->refusal;
  for (const Source& source : reading->tables) {
    if (const LookupTable* table = names->Find(source)) bound->tables.push_back(*table);
  }
  if (names->reads_other() || bound->tables.size() != reading->tables.size()) {
    bound->refusal = "it reads something other than tables, views and paths of Parquet files";
  }
  if (!bound->refusal.empty()) {
    bound->tables = names->tables();
    return bound;
  }
  bound->query = std::move(reading->query);
  RecordPinnedArguments(*reading, text, execution->parameters(), bound.get());
  return bound;
}

std::vector<BoundLookupPtr> SharedLookups::Find(const std::string& shape, bool guest) const {
  const std::scoped_lock lock(mutex_);
  const Shapes& shapes = guest ? guests_ : own_;
  const auto found = shapes.find(shape);
  return found != shapes.end() ? found->second : std::vector<BoundLookupPtr>();
}

void SharedLookups::Add(const std::string& shape, bool guest, BoundLookupPtr bound) {
  constexpr size_t kMostSharedShapes = 1024;
  if (shape.size() > kMostShapeBytes) return;
  const std::scoped_lock lock(mutex_);
  Shapes& shapes = guest ? guests_ : own_;
  if (shapes.size() >= kMostSharedShapes) shapes.clear();
  std::vector<BoundLookupPtr>& bindings = shapes[shape];
  if (bindings.size() == kMostBindings) bindings.erase(bindings.begin());
  bindings.push_back(std::move(bound));
}

}  // namespace hayfork
