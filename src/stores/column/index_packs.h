// One index over a column table's portions, as packs that hold nothing else. So an index comes and
// goes by itself, and a pack that is damaged costs one index.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/pack.h"
#include "stores/column/portion.h"

namespace hayfork {

struct PortionPack {
  std::shared_ptr<const OwnedFile> file;
  /// The ids of the portions that it was made of, in its order. Some may be gone.
  std::vector<std::string> portions;
  /// Both are absent if it could not be read, and `fault` says why.
  std::optional<packs::Pack> pack;
  std::shared_ptr<const packs::PackLayout> layout;
  std::string fault;

  /// Damage is a fault, and no error.
  static arrow::Result<std::shared_ptr<const PortionPack>> Open(
      std::shared_ptr<const OwnedFile> file, std::vector<std::string> portions,
      const ReadContext& context);
};

using PackPtr = std::shared_ptr<const PortionPack>;

struct IndexPacks {
  /// In each of the packs, and never used for another index.
  std::string id;
  /// Each portion is in one of them.
  std::vector<PackPtr> packs;
};

/// The work on the packs of one index. What it is given must outlive it.
class PackWork {
 public:
  /// `portions` are all of the table's.
  PackWork(const TableDefinition& table, const IndexDefinition& index, const std::string& index_id,
           std::span<const PortionPtr> portions);

  /// Over the rows of the portions, in their order. It keeps each row that no sound pack has.
  std::shared_ptr<const Index> MakeIndex(std::span<const PackPtr> packs) const;

  /// Counts the pack's rows whose portions are still in the table.
  int64_t LiveRows(const PortionPack& pack) const;
  /// Returns those rows as a fraction of the pack's. It is 0 only if there are none.
  double LiveShare(const PortionPack& pack) const;

  /// A pack of some of the table's portions, from their rows.
  arrow::Result<PackPtr> Build(std::span<const PortionPtr> portions,
                               const WriteContext& context) const;

  /// One pack with all that is still wanted of `packs`, and nothing else. It goes back to the rows
  /// if one of them turns out damaged.
  arrow::Result<PackPtr> Merge(std::span<const PackPtr> packs, const WriteContext& context) const;

  /// Reads all of the pack, and its portions' values. Returns what is wrong with it, or "".
  arrow::Result<std::string> Check(const PortionPack& pack, const WriteContext& context) const;

  /// Those of the pack's portions that are still the table's.
  std::vector<PortionPtr> PortionsOf(const PortionPack& pack) const;

 private:
  class Source;
  struct Place {
    PortionPtr portion;
    RowId first_row = 0;
  };

  /// Null for a portion that is gone.
  const Place* Find(const std::string& portion_id) const;
  arrow::Result<PackPtr> MergeSections(std::span<const PackPtr> packs,
                                       const WriteContext& context) const;

  const TableDefinition& table_;
  const IndexDefinition& index_;
  StoredIndex stored_;
  packs::SectionLabel label_;
  std::map<std::string, Place> places_;
  int64_t table_bytes_ = 0;
};

}  // namespace hayfork
