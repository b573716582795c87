#include "core/snapshot/folder/type_survey.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/type.h>

#include "core/parquet/leaf_probe.h"
#include "core/parquet/schema_tree.h"
#include "core/snapshot/folder/file_layout.h"

namespace hayfork {
namespace {

/// The files that give the same type to a column or member whose types differ.
struct FilesOfOneType {
  std::vector<TypeUse> uses;
  /// The files that have rows and are still to be searched, by their places in the layout.
  std::vector<size_t> files;
  bool found = false;
};

class TypeSurvey {
 public:
  TypeSurvey(const FileLayout& layout, std::span<SchemaUse> schemas, const ReadContext& context)
      : layout_(layout), schemas_(schemas), context_(context) {}

  arrow::Result<bool> Run() {
    bool depends_on_files = false;
    std::vector<TypeMismatch> mismatches;
    // Settling the type of a column may reveal a mismatch among its members.
    for (bool again = true; again; depends_on_files |= again) {
      ARROW_ASSIGN_OR_RAISE(mismatches, FileColumns::FindMismatches(schemas_));
      ARROW_ASSIGN_OR_RAISE(again, MarkEmptyLeaves(mismatches));
    }
    std::erase_if(mismatches, [](const TypeMismatch& mismatch) {
      return std::ranges::none_of(mismatch,
                                  [](const TypeUse& use) { return CountsNanoseconds(*use.type); });
    });
    ARROW_RETURN_NOT_OK(MarkLeavesOutsideNsRange(mismatches));
    return depends_on_files || !mismatches.empty();
  }

 private:
  size_t SchemaOf(const TypeUse& use) const { return use.schema - schemas_.data(); }

  std::vector<FilesOfOneType> GroupByType(std::span<const TypeMismatch> mismatches) const {
    std::vector<FilesOfOneType> groups;
    for (const TypeMismatch& mismatch : mismatches) {
      const auto first = std::ssize(groups);
      for (const TypeUse& use : mismatch) {
        const auto own = std::find_if(
            groups.begin() + first, groups.end(),
            [&](const FilesOfOneType& each) { return each.uses[0].type->Equals(use.type); });
        (own == groups.end() ? groups.emplace_back() : *own).uses.push_back(use);
      }
    }
    for (FilesOfOneType& group : groups) {
      std::vector<bool> has_schema(schemas_.size());
      for (const TypeUse& use : group.uses) has_schema[SchemaOf(use)] = true;
      for (size_t file = 0; file < layout_.files().size(); ++file) {
        if (has_schema[layout_.schema_of(file)] && layout_.file_rows()[file].size() > 0)
          group.files.push_back(file);
      }
    }
    return groups;
  }

  std::span<const int> LeavesIn(const FilesOfOneType& group, size_t file) const {
    return std::ranges::find(group.uses, &schemas_[layout_.schema_of(file)], &TypeUse::schema)
        ->leaves;
  }

  /// Marks the leaves of the types of which no file has a value. Returns whether it marked any.
  arrow::Result<bool> MarkEmptyLeaves(std::span<const TypeMismatch> mismatches) {
    std::vector<FilesOfOneType> groups = GroupByType(mismatches);
    for (FilesOfOneType& group : groups) {
      // A required column cannot be NULL, so its rows are values.
      group.found = std::ranges::any_of(group.files, [&](size_t file) {
        const pq::SchemaTree& tree = schemas_[layout_.schema_of(file)].schema->tree();
        return std::ranges::any_of(LeavesIn(group, file), [&](int leaf) {
          return tree.leaf(leaf).max_definition_level() == 0;
        });
      });
    }
    ARROW_RETURN_NOT_OK(Search(groups, LeafTest::kHasValue, 1));
    bool marked = false;
    for (const FilesOfOneType& group : groups) {
      if (group.found) continue;
      for (const TypeUse& use : group.uses) {
        for (const int leaf : use.leaves)
          marked |= schemas_[SchemaOf(use)].empty_leaves.insert(leaf).second;
      }
    }
    return marked;
  }

  arrow::Status MarkLeavesOutsideNsRange(std::span<const TypeMismatch> mismatches) {
    std::vector<FilesOfOneType> groups = GroupByType(mismatches);
    std::erase_if(groups, [](const FilesOfOneType& each) {
      const arrow::DataType& type = *each.uses[0].type;
      return CountsNanoseconds(type) ||
             (type.id() != arrow::Type::TIMESTAMP && type.id() != arrow::Type::DATE32);
    });
    // Most tables have no such date, so that all files must be searched.
    constexpr size_t kFilesInFirstRound = 16;
    ARROW_RETURN_NOT_OK(Search(groups, LeafTest::kHasDistantMoment, kFilesInFirstRound));
    for (const FilesOfOneType& group : groups) {
      if (!group.found) continue;
      for (const TypeUse& use : group.uses)
        schemas_[SchemaOf(use)].leaves_outside_ns_range.insert(use.leaves.begin(),
                                                               use.leaves.end());
    }
    return arrow::Status::OK();
  }

  /// Searches each group's files until one passes `test`, in rounds that start with `count` files
  /// and grow.
  arrow::Status Search(std::span<FilesOfOneType> groups, LeafTest test, size_t count) const {
    constexpr size_t kGrowth = 8;
    for (;; count *= kGrowth) {
      std::map<size_t, std::vector<FilesOfOneType*>> by_file;
      for (FilesOfOneType& group : groups) {
        for (size_t i = 0; i < count && !group.found && !group.files.empty(); ++i) {
          by_file[group.files.back()].push_back(&group);
          group.files.pop_back();
        }
      }
      if (by_file.empty()) return arrow::Status::OK();
      const std::vector<std::pair<size_t, std::vector<FilesOfOneType*>>> round(by_file.begin(),
                                                                               by_file.end());
      std::vector<std::shared_ptr<const std::set<int>>> passed(round.size());
      ARROW_RETURN_NOT_OK(ForEachConcurrently(layout_.storage(), std::ssize(round), [&](int64_t i) {
        return Probe(round[i].first, round[i].second, test).Value(&passed[i]);
      }));
      for (size_t i = 0; i < round.size(); ++i) {
        for (FilesOfOneType* group : round[i].second) {
          group->found |= std::ranges::any_of(LeavesIn(*group, round[i].first),
                                              [&](int leaf) { return passed[i]->contains(leaf); });
        }
      }
    }
  }

  /// Returns those of the groups' leaves that pass `test` in one file.
  arrow::Result<std::shared_ptr<const std::set<int>>> Probe(size_t file,
                                                            std::span<FilesOfOneType* const> groups,
                                                            LeafTest test) const {
    constexpr int64_t kEntryBytes = 512;
    ARROW_RETURN_NOT_OK(context_.CheckCancelled());
    std::vector<int> leaves;
    for (const FilesOfOneType* group : groups) {
      std::ranges::copy(LeavesIn(*group, file), std::back_inserter(leaves));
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
