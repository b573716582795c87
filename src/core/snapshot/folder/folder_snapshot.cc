#include "core/snapshot/folder/folder_snapshot.h"

#include <algorithm>

#include <arrow/type.h>

namespace hayfork {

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
