#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/pack.h"

namespace hayfork::packs {

/// Streams a pack to storage. Add each file after its row groups, call EndFiles, add the sections,
/// and then Commit.
class PackWriter {
 public:
  /// Writes a section's blocks, and returns its head.
  using SectionWriter = std::function<arrow::Result<std::string>(BlockWriter&)>;

  PackWriter(std::unique_ptr<OutputFile> output, std::string id);
  PackWriter(const PackWriter&) = delete;
  PackWriter& operator=(const PackWriter&) = delete;

  const std::string& id() const { return head_.id; }

  /// Adds a row group and its map. `version` is that of its data file.
  arrow::Status AddRowGroup(int64_t rows, std::string_view version, std::string_view map);
  void AddFile(NamedFile file, std::string_view schema);
  arrow::Status EndFiles();

  arrow::Status AddSection(SectionLabel label, const SectionWriter& write);
  /// Adds a section whose region was written apart, with its RegionSalt.
  arrow::Status AddSection(SectionLabel label, std::string_view region, std::string head);

  arrow::Status Commit(std::vector<std::string> replaces, int64_t now_ms);

 private:
  arrow::Status Write(std::string_view bytes);
  arrow::Status Flush();
  BlockWriter Region(size_t number);

  std::unique_ptr<OutputFile> output_;
  std::string buffer_;
  RunningChecksum checksum_;
  PackHead head_;
  BlockWriter table_;
  PackLayout layout_;
  std::map<std::string, uint32_t, std::less<>> schema_numbers_;
  std::vector<NamedFile> files_;
};

}  // namespace hayfork::packs
