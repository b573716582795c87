#include "core/index/pack/format/envelope.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "core/base/checksum.h"
#include "core/index/pack/format/damage.h"

namespace hayfork::packs {
namespace {

constexpr std::string_view kMagic = "HAYFORK\n";
constexpr std::array<std::string_view, 6> kSuffixes = {".index", ".drop",  ".pack",
                                                       ".draft", ".spill", ".purge"};
/// These end the kind of an index that has paths or ids. A reader that knows nothing of those then
/// sees an unknown kind, and does not use the index.
constexpr std::string_view kNestedSuffix = " of nested fields";
constexpr std::string_view kComputedSuffix = " of computed fields";
constexpr std::string_view kByIdSuffix = " by field id";
constexpr size_t kIdDigits = 32;
constexpr size_t kTimeDigits = 12;

std::string_view SuffixForPaths(std::span<const FieldPath> paths) {
  if (paths.empty()) return "";
  const auto is_computed = [](const FieldPath& path) {
    return std::ranges::any_of(path, &FieldStep::is_function);
  };
  return std::ranges::any_of(paths, is_computed) ? kComputedSuffix : kNestedSuffix;
}

}  // namespace

std::string SealHead(std::string_view head, uint32_t version) {
  ByteWriter out;
  out.Raw(head);
  out.Fixed(static_cast<uint32_t>(head.size()));
  out.Fixed(version);
  out.Fixed(Checksum(out.view()));
  out.Raw(kMagic);
  return out.Take();
}

arrow::Result<int64_t> SealedSize(std::string_view tail) {
  if (std::ssize(tail) < kTrailerBytes || !tail.ends_with(kMagic)) {
    return Damaged("its end is missing");
  }
  return kTrailerBytes + LoadLittle<uint32_t>(&tail[tail.size() - kTrailerBytes]);
}

arrow::Result<std::string_view> UnsealHead(std::string_view tail) {
  ARROW_ASSIGN_OR_RAISE(const int64_t size, SealedSize(tail));
  if (size > std::ssize(tail)) return Damaged("its head is longer than the file");
  tail = tail.substr(tail.size() - size);
  ByteReader in(tail);
  const std::string_view head = in.Raw(size - kTrailerBytes);
  in.Fixed<uint32_t>();
  const auto version = in.Fixed<uint32_t>();
  if (in.Fixed<uint64_t>() != Checksum(tail.substr(0, head.size() + 2 * sizeof(uint32_t)))) {
    return Damaged("its head fails its checksum");
  }
  if (version > kFolderFormatVersion) {
    return arrow::Status::NotImplemented("it has format version ", version);
  }
  return head;
}

std::optional<FileName> FileName::Parse(std::string_view folder, std::string_view path) {
  const std::string_view name = RelativePath(folder, path);
  if (name.find_first_not_of("0123456789abcdef") != kIdDigits) return std::nullopt;
  const auto* suffix = std::ranges::find(kSuffixes, name.substr(kIdDigits));
  if (suffix == kSuffixes.end()) return std::nullopt;
  return FileName{std::string(name.substr(0, kIdDigits)),
                  static_cast<Role>(suffix - kSuffixes.begin())};
}

std::string FileName::PathIn(std::string_view folder) const {
  return fmt::format("{}{}{}{}", folder, folder.ends_with('/') ? "" : "/", id, kSuffixes[role]);
}

std::string MakeId(int64_t time_ms, uint64_t random_high, uint64_t random_low) {
  return fmt::format("{:012x}{:04x}{:016x}", time_ms & 0xFFFF'FFFF'FFFF, random_high & 0xFFFF,
                     random_low);
}

int64_t TimeOfId(std::string_view id) {
  int64_t time_ms = 0;
  std::from_chars(id.data(), id.data() + std::min(id.size(), kTimeDigits), time_ms, 16);
  return time_ms;
}

std::string_view RelativePath(std::string_view root, std::string_view path) {
  while (root.ends_with('/')) root.remove_suffix(1);
  if (!path.starts_with(root)) return path;
  const std::string_view rest = path.substr(root.size());
  if (!rest.empty() && rest.front() != '/') return path;
  return rest.substr(std::min(rest.find_first_not_of('/'), rest.size()));
}

void WriteFieldIds(std::span<const FieldIds> fields, ByteWriter& out) {
  out.Number(fields.size());
  for (const FieldIds& ids : fields) {
    out.Number(ids.size());
    for (const int id : ids) out.Number(id);
  }
}

std::vector<FieldIds> ReadFieldIds(ByteReader& in) {
  std::vector<FieldIds> fields(in.Count());
  for (FieldIds& ids : fields) {
    ids.resize(in.Count());
    for (int& id : ids) id = static_cast<int>(in.Number(INT32_MAX));
  }
  return fields;
}

std::string EncodeDefinition(const StoredIndex& index) {
  ByteWriter out;
  out.String(index.id);
  out.String(index.name);
  out.String(fmt::format("{}{}{}", index.kind, SuffixForPaths(index.paths),
                         index.field_ids.empty() ? "" : kByIdSuffix));
  out.Number(index.fragment_rows);
  out.Number(index.columns.size());
  for (const std::string& column : index.columns) out.String(column);
  out.Number(index.parameters.size());
  for (const auto& [name, value] : index.parameters) {
    out.String(name);
    out.String(value);
  }
  for (const FieldPath& path : index.paths) {
    out.Number(path.size());
    for (const FieldStep& step : path) {
      out.Number(step.kind);
      out.String(step.name);
    }
  }
  if (!index.field_ids.empty()) WriteFieldIds(index.field_ids, out);
  return out.Take();
}

arrow::Result<StoredIndex> DecodeDefinition(std::string_view head) {
  ByteReader in(head);
  StoredIndex index;
  index.id = in.String();
  index.name = in.String();
  index.kind = in.String();
  index.fragment_rows = in.Number(kMaxFragmentRows);
  index.columns.resize(in.Count());
  for (std::string& column : index.columns) column = in.String();
  for (size_t left = in.Count(); left > 0; --left) {
    const std::string name(in.String());
    index.parameters[name] = in.String();
  }
  const bool has_ids = index.kind.ends_with(kByIdSuffix);
  if (has_ids) index.kind.resize(index.kind.size() - kByIdSuffix.size());
  for (const std::string_view suffix : {kNestedSuffix, kComputedSuffix}) {
    if (!index.kind.ends_with(suffix)) continue;
    index.kind.resize(index.kind.size() - suffix.size());
    index.paths.resize(index.columns.size());
  }
  for (FieldPath& path : index.paths) {
    path.resize(in.Count());
    for (FieldStep& step : path) {
      // A function of a later release is no damage. StoredIndex::Define refuses it.
      step.kind = static_cast<FieldStep::Kind>(in.Number(UINT8_MAX));
      step.name = in.String();
    }
  }
  if (has_ids) {
    index.field_ids = ReadFieldIds(in);
    if (index.field_ids.size() != index.columns.size()) in.Fail();
  }
  if (!in.ok() || index.fragment_rows == 0 || index.columns.empty()) {
    return Damaged("its definition is malformed");
  }
  return index;
}

}  // namespace hayfork::packs
