#include "stores/row/staged_edits.h"

#include <tuple>

namespace hayfork::rowstore {
namespace {

constexpr std::string_view kScratchFolder = "load";
/// The memory that std::map needs for an entry, beside the bytes of its key and value.
constexpr int64_t kEntryBytes = 128;

}  // namespace

StagedEdits::~StagedEdits() {
  holder_.Reset();
  spilled_.reset();
  scratch_.reset();
  if (has_folder_) std::ignore = RemoveDiskFolder(home_->disk(), home_->PathOf(kScratchFolder));
}

arrow::Result<std::optional<std::string_view>> StagedEdits::Find(std::string_view key) {
  std::optional<std::string_view> value;
  if (key <= greatest_) {
    if (const auto edit = edits_.find(key); edit != edits_.end()) {
      value = edit->second;
    } else if (spilled_) {
      ARROW_ASSIGN_OR_RAISE(value, spilled_->Get(key, &holder_));
    }
  }
  if (value) return value->empty() ? std::nullopt : value;
  if (base_.counts.rows == 0) return std::nullopt;
  return base_.snapshot->Get(key, &holder_);
}

arrow::Status StagedEdits::Put(std::string_view key, std::string_view value) {
  if (key > greatest_) greatest_ = key;
  edits_.insert_or_assign(edits_.end(), std::string(key), value);
  bytes_ += std::ssize(key) + std::ssize(value);
  const bool fits = bytes_ + std::ssize(edits_) * kEntryBytes < context_.memory_bytes / 4;
  return fits ? arrow::Status::OK() : Spill();
}

arrow::Status StagedEdits::Spill() {
  if (!scratch_) {
    const std::string folder = home_->PathOf(kScratchFolder);
    has_folder_ = true;
    std::ignore = RemoveDiskFolder(home_->disk(), folder);
    ARROW_RETURN_NOT_OK(home_->disk().MakeFolder(folder));
    ARROW_ASSIGN_OR_RAISE(const auto left_over, home_->disk().List(folder));
    if (!left_over.empty()) return arrow::Status::IOError("cannot empty \"", folder, "\"");
    ARROW_ASSIGN_OR_RAISE(scratch_, Rocks::Open(home_, {.disk = home_->database().disk}, folder,
                                                *base_.layout->definition, Rocks::Mode::kScratch));
  }
  ARROW_RETURN_NOT_OK(scratch_->Load([&](const EditVisitor& visit) {
    for (const auto& [key, value] : edits_) ARROW_RETURN_NOT_OK(visit(key, value));
    return arrow::Status::OK();
  }));
  spilled_.emplace(scratch_);
  edits_.clear();
  bytes_ = 0;
  return arrow::Status::OK();
}

arrow::Status StagedEdits::Visit(const EditVisitor& visit) {
  auto edit = edits_.begin();
  if (spilled_) {
    RocksCursor cursor(*spilled_, kFirstPart, kPastParts);
    while (cursor.Next()) {
      for (; edit != edits_.end() && edit->first < cursor.key(); ++edit) {
        ARROW_RETURN_NOT_OK(visit(edit->first, edit->second));
      }
      if (edit != edits_.end() && edit->first == cursor.key()) continue;
      ARROW_RETURN_NOT_OK(visit(cursor.key(), cursor.value()));
    }
    ARROW_RETURN_NOT_OK(cursor.status());
  }
  for (; edit != edits_.end(); ++edit) ARROW_RETURN_NOT_OK(visit(edit->first, edit->second));
  return arrow::Status::OK();
}

}  // namespace hayfork::rowstore
