#include "core/snapshot/folder/type_survey.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/type.h>

#include "core/parquet/leaf_probe.h"
#include "core/parquet/schema_tree.h"
#include "core/snapshot/folder/common_type.h"
#include "core/snapshot/folder/file_layout.h"

namespace hayfork {
namespace {

/// A distant date is a marker such as 9999-12-31, which a table has in most files or in none. So
/// only this many files of each type are searched for one.
constexpr size_t kMostFilesSearchedForDistantDates = 16;

/// The files that give a disputed column or member one and the same type.
struct Faction {
  std::vector<TypeUse> uses;
  /// Those that have rows and are still to be searched, by their places in the layout.
  std::vector<size_t> files;
  bool found = false;
};

class TypeSurvey {
 public:
  TypeSurvey(const FileLayout& layout, std::span<SchemaUse> schemas, const ReadContext& context)
      : layout_(layout), schemas_(schemas), context_(context) {}

  arrow::Result<bool> Run() {
    bool depends_on_files = false;
    std::vector<TypeDispute> disputes;
    // Settling a dispute about a column may bare another about its members.
    for (bool again = true; again; depends_on_files |= again) {
      ARROW_ASSIGN_OR_RAISE(disputes, FileColumns::FindDisputes(schemas_));
      ARROW_ASSIGN_OR_RAISE(again, MarkEmptyLeaves(disputes));
    }
    std::erase_if(disputes, [](const TypeDispute& dispute) {
      return std::ranges::none_of(dispute,
                                  [](const TypeUse& use) { return CountsNanoseconds(*use.type); });
    });
    ARROW_RETURN_NOT_OK(MarkDistantLeaves(disputes));
    return depends_on_files || !disputes.empty();
  }

 private:
  size_t SchemaOf(const TypeUse& use) const { return use.schema - schemas_.data(); }

  std::vector<Faction> FactionsOf(std::span<const TypeDispute> disputes) const {
    std::vector<Faction> factions;
    for (const TypeDispute& dispute : disputes) {
      const auto first = std::ssize(factions);
      for (const TypeUse& use : dispute) {
        const auto own =
            std::find_if(factions.begin() + first, factions.end(),
                         [&](const Faction& each) { return each.uses[0].type->Equals(use.type); });
        (own == factions.end() ? factions.emplace_back() : *own).uses.push_back(use);
      }
    }
    for (Faction& faction : factions) {
      std::vector<bool> has_schema(schemas_.size());
      for (const TypeUse& use : faction.uses) has_schema[SchemaOf(use)] = true;
      for (size_t file = 0; file < layout_.files().size(); ++file) {
        if (has_schema[layout_.schema_of(file)] && layout_.file_rows()[file].size() > 0)
          faction.files.push_back(file);
      }
    }
    return factions;
  }

  std::span<const int> LeavesIn(const Faction& faction, size_t file) const {
    return std::ranges::find(faction.uses, &schemas_[layout_.schema_of(file)], &TypeUse::schema)
        ->leaves;
  }

  /// Returns whether it marked any.
  arrow::Result<bool> MarkEmptyLeaves(std::span<const TypeDispute> disputes) {
    std::vector<Faction> factions = FactionsOf(disputes);
    for (Faction& faction : factions) {
      // A required column cannot be NULL, so its rows are values.
      faction.found = std::ranges::any_of(faction.files, [&](size_t file) {
        const pq::SchemaTree& tree = schemas_[layout_.schema_of(file)].schema->tree();
        return std::ranges::any_of(LeavesIn(faction, file), [&](int leaf) {
          return tree.leaf(leaf).max_definition_level() == 0;
        });
      });
    }
    ARROW_RETURN_NOT_OK(Search(factions, LeafTest::kHasValue, 1));
    bool marked = false;
    for (const Faction& faction : factions) {
      if (faction.found) continue;
      for (const TypeUse& use : faction.uses) {
        for (const int leaf : use.leaves)
          marked |= schemas_[SchemaOf(use)].empty_leaves.insert(leaf).second;
      }
    }
    return marked;
  }

  arrow::Status MarkDistantLeaves(std::span<const TypeDispute> disputes) {
    std::vector<Faction> factions = FactionsOf(disputes);
    std::erase_if(factions, [](const Faction& each) {
      const arrow::DataType& type = *each.uses[0].type;
      return CountsNanoseconds(type) ||
             (type.id() != arrow::Type::TIMESTAMP && type.id() != arrow::Type::DATE32);
    });
    constexpr size_t kMost = kMostFilesSearchedForDistantDates;
    for (Faction& faction : factions) {
      if (faction.files.size() <= kMost) continue;
      const size_t last = faction.files.size() - 1;
      for (size_t i = 0; i < kMost; ++i) faction.files[i] = faction.files[i * last / (kMost - 1)];
      faction.files.resize(kMost);
    }
    ARROW_RETURN_NOT_OK(Search(factions, LeafTest::kHasDistantMoment, kMost));
    for (const Faction& faction : factions) {
      if (!faction.found) continue;
      for (const TypeUse& use : faction.uses)
        schemas_[SchemaOf(use)].distant_leaves.insert(use.leaves.begin(), use.leaves.end());
    }
    return arrow::Status::OK();
  }

  /// Searches each faction's files until one passes `test`, in rounds that start with `count` files
  /// and grow.
  arrow::Status Search(std::span<Faction> factions, LeafTest test, size_t count) const {
    constexpr size_t kGrowth = 8;
    for (;; count *= kGrowth) {
      std::map<size_t, std::vector<Faction*>> by_file;
      for (Faction& faction : factions) {
        for (size_t i = 0; i < count && !faction.found && !faction.files.empty(); ++i) {
          by_file[faction.files.back()].push_back(&faction);
          faction.files.pop_back();
        }
      }
      if (by_file.empty()) return arrow::Status::OK();
      const std::vector<std::pair<size_t, std::vector<Faction*>>> round(by_file.begin(),
                                                                        by_file.end());
      std::vector<std::shared_ptr<const std::set<int>>> passed(round.size());
      ARROW_RETURN_NOT_OK(ForEachConcurrently(layout_.storage(), std::ssize(round), [&](int64_t i) {
        return Probe(round[i].first, round[i].second, test).Value(&passed[i]);
      }));
      for (size_t i = 0; i < round.size(); ++i) {
        for (Faction* faction : round[i].second) {
          faction->found |= std::ranges::any_of(LeavesIn(*faction, round[i].first), [&](int leaf) {
            return passed[i]->contains(leaf);
          });
        }
      }
    }
  }

  /// Returns those of the factions' leaves that pass `test` in one file.
  arrow::Result<std::shared_ptr<const std::set<int>>> Probe(size_t file,
                                                            std::span<Faction* const> factions,
                                                            LeafTest test) const {
    constexpr int64_t kEntryBytes = 512;
    ARROW_RETURN_NOT_OK(context_.CheckCancelled());
    std::vector<int> leaves;
    for (const Faction* faction : factions) {
      std::ranges::copy(LeavesIn(*faction, file), std::back_inserter(leaves));
    }
    std::string key = layout_.CacheKey(fmt::format("leaves {}", fmt::join(leaves, ",")), file,
                                       static_cast<size_t>(test));
    if (auto cached = context_.cache.Find<std::set<int>>(key)) return cached;
    ARROW_ASSIGN_OR_RAISE(const auto input, layout_.Open(file, "", context_));
    ARROW_ASSIGN_OR_RAISE(std::set<int> found,
                          layout_.Watch(file, FindLeaves(input, leaves, test, context_.counters)));
    auto passed = std::make_shared<const std::set<int>>(std::move(found));
    context_.cache.Insert(std::move(key), passed, kEntryBytes);
    return passed;
  }

  const FileLayout& layout_;
  const std::span<SchemaUse> schemas_;
  const ReadContext& context_;
};

}  // namespace

arrow::Result<bool> SurveyTypes(const FileLayout& layout, std::span<SchemaUse> schemas,
                                const ReadContext& context) {
  if (schemas.size() < 2) return false;
  return TypeSurvey(layout, schemas, context).Run();
}

}  // namespace hayfork
