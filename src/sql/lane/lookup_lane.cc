#include "sql/lane/lookup_lane.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/storage/path.h"
#include "sql/partition_conditions.h"

namespace hayfork {
namespace {

constexpr size_t kMostShapes = 256;

CachedLookup::Binding& Remember(CachedLookup& lookup, BoundLookupPtr bound) {
  if (lookup.bindings.size() == kMostBindings) lookup.bindings.erase(lookup.bindings.begin());
  return lookup.bindings.emplace_back(CachedLookup::Binding{std::move(bound)});
}

bool IsPlain(const LookupCall& call, const CachedLookup::Binding& binding) {
  return &binding == &call.lookup->plain_binding;
}

/// Returns the query, whose columns may not have their numbers yet.
const LookupQuery& QueryOf(const LookupCall& call, const CachedLookup::Binding& binding) {
  return IsPlain(call, binding) ? call.lookup->plain->query : binding.bound->query;
}

bool PinsAColumn(const LookupQuery& query) {
  return std::ranges::any_of(query.stages[0].tests, [](const LookupCondition& test) {
    return test.kind == LookupCondition::kCompare && test.comparison == Comparison::kEqual;
  });
}

bool SeeksExtremes(const LookupQuery& query) {
  return query.aggregates && std::ranges::all_of(query.outputs, [](const LookupOutput& output) {
           return output.kind == LookupOutput::kMin || output.kind == LookupOutput::kMax;
         });
}

bool IsInStore(const BoundLookup& bound, const CatalogSnapshot& catalog) {
  return std::ranges::all_of(bound.tables, [&](const LookupTable& table) {
    const auto found = catalog.entries.find(table.key);
    return found != catalog.entries.end() && found->second->writable() != nullptr;
  });
}

}  // namespace

LookupCall LookupLane::Recognise(std::string_view sql, std::span<const Value> parameters) {
  if (!is_open()) return {};
  const bool may_return = !parameters.empty() && sql.size() <= kMostShapeBytes;
  if (const auto found = may_return ? texts_.find(sql) : texts_.end(); found != texts_.end()) {
    return {found->second->lookup.get(), &found->second->text, parameters};
  }
  if (!text_.Read(sql)) return {};
  const std::shared_ptr<CachedLookup>& lookup = ShapeOf(text_);
  if (may_return && lookup->refusal.empty()) {
    if (texts_.size() >= kMostShapes) texts_.clear();
    auto known = std::make_unique<KnownText>(KnownText{std::string(sql), {}, lookup});
    known->text.Read(known->sql);
    const std::string_view key = known->sql;
    texts_.emplace(key, std::move(known));
  }
  return {lookup.get(), &text_, parameters};
}

const std::shared_ptr<CachedLookup>& LookupLane::ShapeOf(const LookupText& text) {
  if (const auto found = shapes_.find(text.shape); found != shapes_.end()) return found->second;
  if (shapes_.size() >= kMostShapes) shapes_.clear();
  std::erase_if(shapes_, [](const auto& entry) { return entry.first.size() > kMostShapeBytes; });
  auto lookup = std::make_shared<CachedLookup>();
  lookup->plain = ParsePlainLookup(text.shape);
  if (lookup->plain) {
    const TableName& name = lookup->plain->table;
    auto bound = std::make_shared<BoundLookup>();
    const bool is_path = name.schema == kDefaultSchema &&
                         (name.is_text || name.name.find_first_of("./") != std::string::npos);
    bound->tables = {{.name = name, .key = name.Key(), .is_path = is_path}};
    lookup->plain_binding.bound = std::move(bound);
  } else {
    lookup->refusal = WhyNoLookup(text.shape);
  }
  return shapes_[text.shape] = std::move(lookup);
}

bool LookupLane::IsKnown(const LookupCall& call) const {
  if (!call.may_be_lookup()) return false;
  const auto is_lookup = [](const BoundLookupPtr& bound) { return bound->refusal.empty(); };
  return call.lookup->plain ||
         std::ranges::any_of(call.lookup->bindings, is_lookup, &Binding::bound);
}

LookupLane::Binding* LookupLane::FindBinding(const LookupCall& call,
                                             const CatalogSnapshot& catalog) {
  CachedLookup& lookup = *call.lookup;
  plain_entry_ = nullptr;
  if (lookup.plain) {
    const LookupTable& table = lookup.plain_binding.bound->tables[0];
    const auto found = catalog.entries.find(table.key);
    if (found == catalog.entries.end() && table.is_path) return &lookup.plain_binding;
    if (found != catalog.entries.end() && found->second->view() == nullptr) {
      plain_entry_ = &found->second;
      return &lookup.plain_binding;
    }
  }
  const auto fits = [&](const BoundLookupPtr& bound) {
    return bound->Fits(*call.text, call.parameters, settings_.time_zone, catalog);
  };
  const auto own = std::ranges::find_if(lookup.bindings, fits, &Binding::bound);
  if (own != lookup.bindings.end()) return &*own;
  for (BoundLookupPtr& bound : engine_.lookups.Find(call.text->shape, settings_.guest)) {
    if (fits(bound)) return &Remember(lookup, std::move(bound));
  }
  return nullptr;
}

LookupLane::CursorResult LookupLane::InStore(const LookupCall& call, const Stopwatch& started,
                                             bool may_wait) {
  awaits_files_ = false;
  reason_.clear();
  if (!call.may_be_lookup() || call.parameters.size() != call.text->parameter_count) return nullptr;
  const auto catalog = engine_.catalog.Pin();
  Binding* binding = FindBinding(call, *catalog);
  if (binding == nullptr || !binding->bound->refusal.empty()) return nullptr;
  LookupRows rows;
  rows.sources.reserve(binding->bound->tables.size());
  for (const LookupTable& table : binding->bound->tables) {
    const auto* entry = plain_entry_;
    if (entry == nullptr && !table.is_path) entry = &catalog->entries.at(table.key);
    awaits_files_ = entry == nullptr || (*entry)->writable() == nullptr;
    if (awaits_files_) return nullptr;
    rows.sources.push_back(LookupSource{*entry});
    if (rows.sources.back().table().lies_in_memory()) continue;
    if (!may_wait) return nullptr;
    rows.sources.back().context = engine_.files->NewContext({});
  }
  if (!Plan(call, *binding, &rows)) return nullptr;
  return Run(call, *binding, std::move(rows), /*scans=*/false, started);
}

LookupLane::CursorResult LookupLane::InExecution(const LookupCall& call,
                                                 const std::shared_ptr<Execution>& execution,
                                                 Effort effort) {
  if (!call.may_be_lookup() || call.parameters.size() != call.text->parameter_count) return nullptr;
  Binding* binding = FindBinding(call, execution->catalog());
  const bool is_new = binding == nullptr;
  if (is_new) {
    if (effort < kBindAndScan) return nullptr;
    ARROW_ASSIGN_OR_RAISE(BoundLookupPtr bound, BindLookup(engine_.duck, execution, *call.text));
    if (!bound) return nullptr;
    engine_.lookups.Add(call.text->shape, settings_.guest, bound);
    binding = &Remember(*call.lookup, std::move(bound));
  }
  const BoundLookup& bound = *binding->bound;
  if (!bound.refusal.empty()) {
    reason_ = bound.refusal;
    return nullptr;
  }
  const bool is_plain = IsPlain(call, *binding);
  const LookupQuery& query = QueryOf(call, *binding);
  // Opening files for nothing costs a listing, which the full run then makes again.
  if (effort == kLocalKeys && !is_plain && !binding->was_quick) return nullptr;
  // A plain lookup that pins no column walks only when its files are opened for a scan anyway.
  const bool has_turn = !is_plain || PinsAColumn(query)
                            ? effort != kBindAndScan
                            : effort >= kBindAndScan && SeeksExtremes(query);
  const bool by_keys = is_new || (has_turn && !IsInStore(bound, execution->catalog()));
  const bool by_scan =
      effort >= kBindAndScan && bound.tables.size() == 1 && !query.stages[0].window.cuts();
  if (!by_keys && !by_scan) return nullptr;

  binding->was_quick = false;
  LookupRows rows;
  ARROW_ASSIGN_OR_RAISE(const bool opened, OpenTables(call, *binding, *execution, effort, &rows));
  if (!opened || !Plan(call, *binding, &rows)) {
    return bound.is_stale && !is_new ? InExecution(call, execution, effort) : nullptr;
  }
  if (by_keys) {
    CursorResult found = Run(call, *binding, LookupRows(rows), false, execution->started());
    binding->was_quick = found.ok() && *found;
    if (!found.ok() || *found) return found;
  }
  if (!by_scan || !rows.plan->may_scan || rows.sources[0].table().key_order() != nullptr)
    return nullptr;
  return Run(call, *binding, std::move(rows), /*scans=*/true, execution->started());
}

arrow::Result<bool> LookupLane::OpenTables(const LookupCall& call, const Binding& binding,
                                           Execution& execution, Effort effort, LookupRows* rows) {
  SourceResolver& sources = execution.sources();
  for (const LookupTable& table : binding.bound->tables) {
    const auto found = execution.catalog().entries.find(table.key);
    if (found != execution.catalog().entries.end() && found->second->writable() != nullptr) {
      rows->sources.push_back(
          LookupSource{found->second, sources.ContextFor(*found->second->table())});
      continue;
    }
    const std::optional<FileSource> files = sources.FindFiles(table.name);
    if (!files) {
      reason_ = "it reads a file that is not Parquet";
      return false;
    }
    if (effort == kLocalKeys &&
        (IsRemotePath(files->paths[0]) || IsRemotePath(execution.WithSettings(*files).index_dir))) {
      return false;
    }
    if (!LooksUpOnlyIds(QueryOf(call, binding), *call.text, call.parameters))
      sources.ExpectFilter();
    ARROW_ASSIGN_OR_RAISE(const auto snapshot, sources.OpenSnapshot(*files));
    std::shared_ptr<const FolderTable> listed = snapshot->listed_at_once();
    if (!listed) {
      const std::optional<Predicate> wanted =
          ListingPredicate(call, binding, snapshot->definition());
      if (!wanted) return false;
      ARROW_ASSIGN_OR_RAISE(listed, sources.ListFiles(*snapshot, *wanted));
    }
    rows->sources.push_back(LookupSource{std::make_shared<const CatalogEntry>(CatalogEntry{
                                             table.name, FilesInPlace{.listed = listed}}),
                                         sources.ContextFor(*listed, /*keep=*/true)});
  }
  return true;
}

std::optional<Predicate> LookupLane::ListingPredicate(
    const LookupCall& call, const Binding& binding,
    std::shared_ptr<const TableDefinition> outline) {
  const BoundLookup& bound = *binding.bound;
  reason_ = "DuckDB can better choose which partitions to list";
  if (IsPlain(call, binding)) {
    const std::optional<LookupQuery> query = call.lookup->plain->For(*outline);
    if (!query) return std::nullopt;
    return PredicateOfLookup(*query, *call.text, call.parameters, *outline->schema);
  }
  const auto is_simple = [](const LookupCondition& test) {
    return test.kind == LookupCondition::kCompare;
  };
  if (bound.tables.size() > 1 || !std::ranges::all_of(bound.query.stages[0].tests, is_simple))
    return {};
  if (!outline->schema->Equals(*bound.tables[0].columns)) {
    bound.is_stale = true;
    return std::nullopt;
  }
  const auto plan =
      PlanLookup(bound.query, {{bound.tables[0].name.ToString(), outline}}, settings_.time_zone);
  if (!plan.ok()) reason_ = plan.status().message();
  if (!plan.ok() || ((*plan)->first_step().probes.empty() && !(*plan)->may_scan))
    return std::nullopt;
  return PredicateOfLookup(bound.query, *call.text, call.parameters, *outline->schema);
}

bool LookupLane::Plan(const LookupCall& call, Binding& binding, LookupRows* rows) {
  const auto definition_of = [](const LookupSource& source) -> const auto& {
    return source.table().definition();
  };
  if (binding.time_zone != settings_.time_zone ||
      !std::ranges::equal(binding.planned_for, rows->sources, {}, {}, definition_of)) {
    std::vector<PlannedTable> tables;
    for (const LookupSource& source : rows->sources) {
      const auto& columns = binding.bound->tables[tables.size()].columns;
      if (columns && !columns->Equals(*definition_of(source)->schema)) {
        binding.bound->is_stale = true;
        return false;
      }
      tables.push_back({source.entry->name.ToString(), definition_of(source)});
    }
    binding.planned_for.clear();
    for (const PlannedTable& table : tables) binding.planned_for.push_back(table.definition);
    binding.time_zone = settings_.time_zone;
    binding.scratch.assign(tables.size(), nullptr);
    std::optional<LookupQuery> query = IsPlain(call, binding)
                                           ? call.lookup->plain->For(*tables[0].definition)
                                           : binding.bound->query;
    binding.plan = query ? PlanLookup(*std::move(query), std::move(tables), settings_.time_zone)
                         : Invalid("a name is not a column of the table");
  }
  if (!binding.plan.ok()) {
    reason_ = binding.plan.status().message();
    return false;
  }
  rows->plan = *binding.plan;
  return true;
}

LookupLane::CursorResult LookupLane::Run(const LookupCall& call, Binding& binding,
                                         LookupRows&& rows, bool scans, const Stopwatch& started) {
  const LookupPlan::Step& first = rows.plan->first_step();
  if (!scans && first.probes.empty()) {
    // In storage, a scan reads a range with fewer requests than a walk and a fetch would.
    if (!first.walk || (first.walk->goal == WalkPlan::kAllRows && rows.plan->may_scan &&
                        rows.sources[0].context != nullptr)) {
      return nullptr;
    }
  }
  ARROW_ASSIGN_OR_RAISE(
      const bool found,
      finder_.Find({*call.text, call.parameters, settings_.scan, scans, binding.scratch}, &rows));
  if (!found) {
    reason_ = finder_.reason();
    return nullptr;
  }
  rows.elapsed_us = started.elapsed_us();
  return std::make_unique<LookupCursor>(std::move(rows));
}

std::string LookupLane::Reason(const LookupCall& call) const {
  if (!is_open()) return settings_.lookup_lane ? "use_indexes is false" : "lookup_lane is false";
  if (call.lookup == nullptr) return "it is no SELECT, or has a literal such as 1e9 or E'text'";
  if (!call.lookup->refusal.empty()) return call.lookup->refusal;
  return reason_.empty() ? "no condition gives a key" : reason_;
}

}  // namespace hayfork
