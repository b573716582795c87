#include "core/snapshot/folder/folder_snapshot.h"

#include <algorithm>

#include <arrow/type.h>

namespace hayfork {

FolderOutline FolderOutline::Of(const FileSource& source, const FolderTable& table) {
  const FileColumns& columns = table.columns();
  FolderOutline outline{table.definition(), columns.fields(), columns.adds_filename(),
                        table.live_rows(), std::string(table.version())};
  for (int column = 0; column < std::ssize(outline.partitions); ++column) {
    const std::string& name = columns.fields()[column]->name();
    const bool describes_file = (outline.adds_filename && name == kFilenameColumn) ||
                                std::ranges::count(source.metadata_columns, name) > 0;
    if (describes_file || !columns.path_values(column)) outline.partitions[column] = nullptr;
  }
  return outline;
}

FolderSnapshot::State FolderSnapshot::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

arrow::Result<std::shared_ptr<const FileList>> FolderSnapshot::Files(
    const Predicate& predicate, const ReadContext& context) const {
  if (!outline_) return table_;
  const PartitionMatcher partitions(predicate, outline_->partitions);
  const std::scoped_lock lock(mutex_);
  if (state_ == State::kUnlisted) {
    ARROW_ASSIGN_OR_RAISE(table_, list_(partitions, context));
    listed_for_ = partitions.key();
    state_ = table_->is_partial() ? State::kPartlyListed : State::kListed;
    if (table_->version() != version() &&
        (!table_->definition()->schema->Equals(*definition()->schema) ||
         table_->columns().adds_filename() != adds_filename())) {
      state_ = State::kColumnsDiffer;
    }
  } else if (state_ == State::kPartlyListed && partitions.key() != listed_for_) {
    const auto is_unwanted = [&](const std::string& path) { return partitions.RulesOut(path); };
    if (!std::ranges::all_of(table_->unlisted_folders(), is_unwanted)) state_ = State::kLacksFiles;
  }
  if (state_ == State::kColumnsDiffer) {
    return Invalid("the columns of \"{}\" changed while it was being opened", table_->root());
  }
  if (state_ == State::kLacksFiles) {
    return Invalid("the statement needs more partitions of \"{}\" than it has listed",
                   table_->root());
  }
  return table_;
}

}  // namespace hayfork
