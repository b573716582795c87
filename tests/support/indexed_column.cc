#include "support/indexed_column.h"

namespace hayfork {

IndexedColumn::IndexedColumn(const IndexKind& kind, const arrow::ArrayVector& arrays,
                             const IndexParameters& parameters)
    : definition_(Must(DefineIndex("i", kind, *BatchOf({{"x", arrays[0]}})->schema(), {FieldRef{}},
                                   false, parameters))) {
  Rewrite(0, arrays);
}

void IndexedColumn::Rewrite(size_t unchanged, const arrow::ArrayVector& arrays) {
  fragments_.Truncate(unchanged);
  for (const auto& array : arrays) Must(fragments_.Append(BatchOf({{"x", array}})));
  index_ = Must(definition_.kind->build({definition_, fragments_, index_.get(), unchanged}));
}

ProbeResult IndexedColumn::Probe(const Predicate& predicate) const {
  const Predicate wide = Relax(predicate);
  std::vector<const Condition*> conditions;
  if (wide.kind == Predicate::kCondition) conditions.push_back(&wide.condition);
  for (const Predicate& child : wide.children) {
    EXPECT_TRUE(wide.kind == Predicate::kAnd && child.kind == Predicate::kCondition);
    conditions.push_back(&child.condition);
  }
  return Must(index_->Probe(conditions, {}));
}

std::vector<int> IndexedColumn::Read(const Predicate& predicate) const {
  const RowSet rows = Probe(predicate).rows.value_or(RowSet({0, fragments_.num_rows()}));
  std::vector<int> read;
  for (size_t i = 0; i < fragments_.size(); ++i) {
    const int64_t count = rows.Intersect(RowSet(fragments_.rows(i))).CountRows();
    if (count == 0) continue;
    EXPECT_EQ(count, fragments_.rows(i).size()) << "part of fragment " << i;
    read.push_back(static_cast<int>(i));
  }
  return read;
}

std::shared_ptr<arrow::Array> TextArray(const std::vector<std::string>& values) {
  arrow::StringBuilder builder;
  Must(builder.AppendValues(values));
  return Must(builder.Finish());
}

}  // namespace hayfork
