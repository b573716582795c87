#include "stores/row/row_version.h"

#include <utility>

namespace hayfork::rowstore {
namespace {

class RowIndex final : public Index {
 public:
  RowIndex(std::shared_ptr<const IndexDefinition> definition, std::shared_ptr<const Rocks> rocks,
           size_t key_size)
      : definition_(std::move(definition)), rocks_(std::move(rocks)), key_size_(key_size) {}

  arrow::Result<ProbeResult> Probe(Conjunction, const ProbeLimits&) const override {
    return ProbeResult::Declined("its table is read by key");
  }

  IndexParameters parameters() const override {
    if (definition_->unique) return {};
    return {{std::string(kRateParameter), fmt::format("{}", RateOf(*definition_))}};
  }

  int64_t size_bytes() const override {
    const size_t columns = definition_->fields.size();
    if (columns < key_size_) return rocks_->filters().size_bytes(columns);
    uint64_t bytes = 0;
    for (const auto& [path, file] :
         rocks_->ListProperties().ValueOr(rocksdb::TablePropertiesCollection())) {
      bytes += definition_->unique ? file->index_size : file->filter_size;
    }
    return static_cast<int64_t>(bytes);
  }

 private:
  const std::shared_ptr<const IndexDefinition> definition_;
  const std::shared_ptr<const Rocks> rocks_;
  const size_t key_size_;
};

}  // namespace

RowLayout::RowLayout(std::shared_ptr<const TableDefinition> table, std::shared_ptr<Rocks> opened)
    : definition(std::move(table)),
      rocks(std::move(opened)),
      keys(*definition),
      values(*definition) {
  for (const auto& index : definition->indexes) {
    indexes.push_back({index, std::make_shared<RowIndex>(index, rocks, keys.size())});
  }
}

}  // namespace hayfork::rowstore
