// A column table stores each index in packs that hold nothing else. So an index can be added or
// dropped by itself, and a damaged pack affects only one index.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/pack.h"
#include "stores/column/portion.h"

namespace hayfork {

/// A pack that holds one index of some portions.
struct PortionPack {
  std::shared_ptr<const OwnedFile> file;
  /// The ids of the portions that the pack describes, in its order. Some of them may be gone.
  std::vector<std::string> portions;
  /// `pack` and `layout` are absent if the file could not be read, and `fault` then says why.
  std::optional<packs::Pack> pack;
  std::shared_ptr<const packs::PackLayout> layout;
  std::string fault;

  /// Opens a pack. Damage is not an error, and is recorded in `fault`.
  static arrow::Result<std::shared_ptr<const PortionPack>> Open(
      std::shared_ptr<const OwnedFile> file, std::vector<std::string> portions,
      const ReadContext& context);
};

using PackPtr = std::shared_ptr<const PortionPack>;

struct IndexPacks {
  /// The index's id. Each of its packs records it, and no other index ever gets it.
  std::string id;
  /// Each portion is in exactly one of these packs.
  std::vector<PackPtr> packs;
};

/// Builds, merges, checks and opens the packs of one index. The constructor's arguments must
/// outlive it.
class PackWork {
 public:
  /// `portions` must be all of the table's portions.
  PackWork(const TableDefinition& table, const IndexDefinition& index, const std::string& index_id,
           std::span<const PortionPtr> portions);

  /// Makes an index over the rows of the portions, in their order. A probe keeps every row that no
  /// sound pack covers.
  std::shared_ptr<const Index> MakeIndex(std::span<const PackPtr> packs) const;

  /// Counts the pack's rows whose portions are still in the table.
  int64_t LiveRows(const PortionPack& pack) const;
  /// Returns those rows as a fraction of the pack's. It is 0 only if there are none.
  double LiveFraction(const PortionPack& pack) const;

  /// Builds a pack from the rows of some of the table's portions.
  arrow::Result<PackPtr> Build(std::span<const PortionPtr> portions,
                               const WriteContext& context) const;

  /// Merges `packs` into one, without the portions that are gone. If an input turns out to be
  /// damaged, it builds the pack from the rows instead.
  arrow::Result<PackPtr> Merge(std::span<const PackPtr> packs, const WriteContext& context) const;

  /// Reads the whole pack and compares it with its portions' values. Returns what is wrong, or "".
  arrow::Result<std::string> Check(const PortionPack& pack, const WriteContext& context) const;

  /// Returns those of the pack's portions that are still in the table.
  std::vector<PortionPtr> PortionsOf(const PortionPack& pack) const;

 private:
  class Source;
  struct Place {
    PortionPtr portion;
    RowId first_row = 0;
  };

  /// Returns null for a portion that is gone.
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
