#include "core/index/pack/format/file_table.h"

#include <algorithm>

#include "core/storage/digest.h"

namespace hayfork::packs {

Stamp StampOf(std::string_view relative_path, int64_t size, std::string_view identity) {
  ByteWriter out;
  out.String(relative_path);
  out.Number(size);
  out.String(identity);
  return DigestOf(out.view());
}

Digest DigestOfStamps(std::span<const Stamp> stamps) {
  return DigestOf({reinterpret_cast<const char*>(stamps.data()), stamps.size_bytes()});
}

arrow::Result<PackStamps> PackStamps::Decode(std::string_view payload) {
  ByteReader in(payload);
  std::vector<Stamp> stamps(payload.size() / sizeof(Stamp));
  for (Stamp& stamp : stamps) stamp = in.RawDigest();
  if (!in.done()) return Damaged("its stamps are malformed");
  return PackStamps{std::move(stamps)};
}

bool NamedFile::Describes(const FileInfo& listed) const {
  if (size != listed.size) return false;
  return identity == listed.identity ||
         (!listed.version.empty() && content.version == listed.version &&
          identity == UntaggedIdentity(listed));
}

std::string EncodeNames(std::span<const NamedFile> files) {
  ByteWriter out;
  out.Number(files.size());
  for (const NamedFile& file : files) {
    out.String(file.path);
    out.Number(file.size);
    out.String(file.identity);
    out.String(file.content.version);
    out.Raw(file.content.hash);
  }
  return out.Take();
}

arrow::Result<std::vector<NamedFile>> DecodeNames(std::string_view payload) {
  ByteReader in(payload);
  std::vector<NamedFile> files;
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
    NamedFile& file = files.emplace_back();
    file.path = in.String();
    file.size = in.Number();
    file.identity = in.String();
    file.content.version = in.String();
    file.content.hash = in.RawDigest();
  }
  if (!in.done()) return Damaged("its list of files is malformed");
  return files;
}

void PackLayout::AddGroup(int64_t rows, int64_t map_bytes) {
  group_rows.push_back(rows);
  first_row.push_back(first_row.back() + rows);
  map_offset.push_back(map_offset.back() + map_bytes);
}

void PackLayout::AddFile(uint32_t schema) {
  schema_of.push_back(schema);
  first_group.push_back(group_rows.size());
}

std::string PackLayout::Encode() const {
  ByteWriter out;
  out.Number(schemas.size());
  for (const std::string& schema : schemas) out.String(schema);
  out.Number(files());
  for (size_t file = 0; file < files(); ++file) {
    out.Number(schema_of[file]);
    out.Number(GroupsOf(file).size());
    for (size_t group = first_group[file]; group < first_group[file + 1]; ++group) {
      out.Number(group_rows[group]);
      out.Number(MapOf(group).size);
    }
  }
  return out.Take();
}

arrow::Result<PackLayout> PackLayout::Decode(std::string_view payload) {
  ByteReader in(payload);
  PackLayout layout;
  layout.schemas.resize(in.Count());
  for (std::string& schema : layout.schemas) schema = in.String();
  for (size_t files = in.Count(); files > 0 && in.ok(); --files) {
    const auto schema = static_cast<uint32_t>(in.Number(std::ssize(layout.schemas) - 1));
    for (size_t groups = in.Count(); groups > 0; --groups) {
      const int64_t rows = in.Number(ByteReader::kMaxNumber - layout.rows());
      layout.AddGroup(rows, in.Number(ByteReader::kMaxNumber - layout.map_offset.back()));
    }
    layout.AddFile(schema);
  }
  if (!in.done()) return Damaged("its layout is malformed");
  return layout;
}

int64_t PackLayout::size_bytes() const {
  int64_t bytes = 12 * std::ssize(schema_of) + 24 * std::ssize(group_rows);
  for (const std::string& schema : schemas) bytes += std::ssize(schema);
  return bytes;
}

PackFragments::PackFragments(const PackLayout& layout, int64_t fragment_rows)
    : layout_(&layout), fragment_rows_(fragment_rows) {
  first_.reserve(layout.first_row.size());
  first_.push_back(0);
  for (const int64_t rows : layout.group_rows) {
    first_.push_back(first_.back() + CountFragments(rows, fragment_rows));
  }
}

int64_t PackFragments::FirstRow(int64_t fragment) const {
  if (fragment >= count()) return layout_->rows();
  const size_t group = std::ranges::upper_bound(first_, fragment) - first_.begin() - 1;
  return layout_->first_row[group] +
         FragmentRows(layout_->group_rows[group], fragment_rows_, fragment - first_[group]).begin;
}

}  // namespace hayfork::packs
