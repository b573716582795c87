#include "core/index/pack/format/pack_writer.h"

#include <utility>

#include "core/index/pack/format/envelope.h"

namespace hayfork::packs {
namespace {

constexpr size_t kWriteBytes = 256 << 10;

}  // namespace

PackWriter::PackWriter(std::unique_ptr<OutputFile> output, std::string id)
    : output_(std::move(output)), head_{.id = std::move(id)}, table_(Region(0)) {}

arrow::Status PackWriter::AddRowGroup(int64_t rows, std::string_view version,
                                      std::string_view map) {
  ByteWriter out;
  out.String(version);
  out.Raw(map);
  ARROW_ASSIGN_OR_RAISE(const BlockRef block, table_.Add(out.view()));
  layout_.AddGroup(rows, block.size);
  return arrow::Status::OK();
}

void PackWriter::AddFile(NamedFile file, std::string_view schema) {
  auto known = schema_numbers_.find(schema);
  if (known == schema_numbers_.end()) {
    known = schema_numbers_.emplace(schema, layout_.schemas.size()).first;
    layout_.schemas.emplace_back(schema);
  }
  layout_.AddFile(known->second);
  files_.push_back(std::move(file));
}

arrow::Status PackWriter::EndFiles() {
  std::vector<Stamp> stamps;
  ByteWriter out;
  for (const NamedFile& file : files_) out.Raw(stamps.emplace_back(file.stamp()));
  head_.files = std::ssize(files_);
  if (!stamps.empty()) head_.first_stamp = stamps.front();
  head_.stamps_digest = DigestOfStamps(stamps);
  ARROW_ASSIGN_OR_RAISE(head_.layout, table_.Add(layout_.Encode()));
  ARROW_ASSIGN_OR_RAISE(head_.stamps, table_.Add(out.view()));
  ARROW_ASSIGN_OR_RAISE(head_.names, table_.Add(EncodeNames(files_)));
  return arrow::Status::OK();
}

arrow::Status PackWriter::AddSection(SectionLabel label, const SectionWriter& write) {
  BlockWriter out = Region(1 + head_.sections.size());
  ARROW_ASSIGN_OR_RAISE(std::string head, write(out));
  head_.sections.push_back({std::move(label), {head_.body_bytes(), out.size()}, std::move(head)});
  return arrow::Status::OK();
}

arrow::Status PackWriter::AddSection(SectionLabel label, std::string_view region,
                                     std::string head) {
  head_.sections.push_back(
      {std::move(label), {head_.body_bytes(), std::ssize(region)}, std::move(head)});
  return Write(region);
}

arrow::Status PackWriter::Commit(std::vector<std::string> replaces, int64_t now_ms) {
  ARROW_RETURN_NOT_OK(Flush());
  head_.replaces = std::move(replaces);
  head_.committed_ms = now_ms;
  head_.body_checksum = checksum_.value();
  ARROW_RETURN_NOT_OK(output_->Write(SealHead(head_.Encode())));
  return output_->Commit();
}

arrow::Status PackWriter::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kWriteBytes - buffer_.size());
    buffer_.append(part);
    bytes.remove_prefix(part.size());
    if (buffer_.size() == kWriteBytes) ARROW_RETURN_NOT_OK(Flush());
  }
  return arrow::Status::OK();
}

arrow::Status PackWriter::Flush() {
  checksum_.Add(buffer_);
  arrow::Status status = output_->Write(buffer_);
  buffer_.clear();
  return status;
}

BlockWriter PackWriter::Region(size_t number) {
  return {[this](std::string_view bytes) { return Write(bytes); }, RegionSalt(head_.id, number)};
}

}  // namespace hayfork::packs
