#include "core/index/pack/format/pack.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/hash.h"
#include "core/index/kind.h"
#include "core/index/pack/format/envelope.h"

namespace hayfork::packs {
namespace {

// Packs store these numbers.
static_assert(KeyType::kBool == 0 && KeyType::kNumber == 1 && KeyType::kFloat == 2 &&
              KeyType::kDate == 3 && KeyType::kTime == 4 && KeyType::kTimestamp == 5 &&
              KeyType::kZonedTimestamp == 6 && KeyType::kInterval == 7 && KeyType::kText == 8 &&
              KeyType::kBlob == 9 && KeyType::kUuid == 10 && KeyType::kUnordered == 11);
static_assert(KeyType::kWord == 0 && KeyType::kUnsignedWord == 1 && KeyType::kWide == 2 &&
              KeyType::kUnsignedWide == 3 && KeyType::kBytes == 4);

constexpr int64_t kBodyStepBytes = 8 << 20;

/// Returns how much of a file's end to read for its head. A head grows far more slowly than this.
int64_t TailBytes(int64_t file_bytes) {
  return std::min(file_bytes, std::clamp<int64_t>(file_bytes / 4096, 8 << 10, 128 << 10));
}

arrow::Result<std::string> FetchHead(const BlockFile& file, const ReadContext& context) {
  ARROW_RETURN_NOT_OK(context.CheckCancelled());
  ARROW_ASSIGN_OR_RAISE(const auto input, file.storage->OpenImmutable(file.info, context.counters));
  const int64_t size = file.info.size;
  const auto read_last = [&](int64_t bytes) {
    return input->Read({size - bytes, bytes}, context.counters);
  };
  ARROW_ASSIGN_OR_RAISE(auto tail, read_last(TailBytes(size)));
  ARROW_ASSIGN_OR_RAISE(const int64_t sealed, SealedSize(std::string_view(*tail)));
  if (sealed > tail->size() && sealed <= std::min(size, kMaxHeadBytes)) {
    ARROW_ASSIGN_OR_RAISE(tail, read_last(sealed));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string_view head, UnsealHead(std::string_view(*tail)));
  return std::string(head);
}

void EncodeSection(const SectionEntry& section, ByteWriter& out) {
  const SectionLabel& label = section.label;
  out.String(label.index_id);
  out.Number(label.version);
  out.Number(label.fragment_rows);
  out.Fixed(label.hash_sample);
  out.Number(label.key_types.size());
  for (const KeyType& type : label.key_types) {
    out.Number(type.family);
    out.Number(type.form);
    out.Number(static_cast<uint8_t>(type.scale));
  }
  out.Number(section.region.size);
  out.String(section.head);
}

SectionEntry DecodeSection(ByteReader& in, int64_t offset) {
  SectionEntry section;
  SectionLabel& label = section.label;
  label.index_id = in.String();
  label.version = static_cast<int>(in.Number(INT32_MAX));
  label.fragment_rows = in.Number();
  label.hash_sample = in.Fixed<uint64_t>();
  label.key_types.resize(in.Count());
  for (KeyType& type : label.key_types) {
    type.family = static_cast<KeyType::Family>(in.Number(UINT8_MAX));
    type.form = static_cast<KeyType::Form>(in.Number(UINT8_MAX));
    type.scale = static_cast<int8_t>(in.Number(UINT8_MAX));
  }
  section.region = {offset, in.Number(ByteReader::kMaxNumber - offset)};
  section.head = in.String();
  if (label.fragment_rows == 0) in.Fail();
  return section;
}

}  // namespace

SectionLabel SectionLabel::For(const StoredIndex& stored, const IndexDefinition& definition) {
  return {stored.id,
          definition.kind->stored->version(),
          stored.fragment_rows,
          HashWord(1),
          definition.key_types,
          stored.field_ids};
}

bool SectionLabel::Serves(const SectionLabel& wanted) const {
  return index_id == wanted.index_id && version == wanted.version &&
         fragment_rows == wanted.fragment_rows && hash_sample == wanted.hash_sample &&
         (field_ids.empty() || field_ids == wanted.field_ids) &&
         std::ranges::equal(key_types, wanted.key_types, &KeyType::SameKeys);
}

std::string PackHead::Encode() const {
  ByteWriter out;
  out.String(id);
  out.Number(committed_ms);
  out.Number(replaces.size());
  for (const std::string& other : replaces) out.String(other);
  out.Fixed(body_checksum);
  out.Number(files);
  out.Raw(first_stamp);
  out.Raw(stamps_digest);
  for (const BlockRef block : {layout, stamps, names}) block.Write(out);
  out.Number(sections.size());
  for (const SectionEntry& section : sections) EncodeSection(section, out);
  if (std::ranges::any_of(sections, [](const auto& own) { return !own.label.field_ids.empty(); })) {
    for (const SectionEntry& section : sections) WriteFieldIds(section.label.field_ids, out);
  }
  return out.Take();
}

arrow::Result<PackHead> PackHead::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  PackHead head;
  head.id = in.String();
  head.committed_ms = in.Number();
  head.replaces.resize(in.Count());
  for (std::string& other : head.replaces) other = in.String();
  head.body_checksum = in.Fixed<uint64_t>();
  head.files = in.Number(INT32_MAX);
  head.first_stamp = in.RawDigest();
  head.stamps_digest = in.RawDigest();
  for (BlockRef* block : {&head.layout, &head.stamps, &head.names}) *block = BlockRef::Read(in);
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
    head.sections.push_back(DecodeSection(in, head.body_bytes()));
  }
  if (!in.done()) {
    for (SectionEntry& section : head.sections) section.label.field_ids = ReadFieldIds(in);
  }
  if (!in.ok()) return Damaged("its head is malformed");
  return head;
}

uint64_t RegionSalt(std::string_view pack_id, size_t region) { return Checksum(pack_id, region); }

arrow::Result<std::string> ReadHead(const BlockFile& file, const ReadContext& context,
                                    Reach reach) {
  std::string key = std::string("index head").append(file.name.begin(), file.name.end());
  if (const auto held = context.cache.Find<std::string>(key)) return *held;
  if (reach == Reach::kCacheOnly) return NotCached();
  ARROW_ASSIGN_OR_RAISE(std::string head, FetchHead(file, context));
  context.cache.Insert(std::move(key), std::make_shared<const std::string>(head),
                       std::ssize(head) + kCacheEntryBytes);
  return head;
}

arrow::Result<Pack> Pack::Open(BlockFile file, std::string_view id, const ReadContext& context,
                               Reach reach) {
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, ReadHead(file, context, reach));
  ARROW_ASSIGN_OR_RAISE(PackHead head, PackHead::Decode(bytes));
  if (head.id != id) return Damaged("it holds another pack than it is named for");
  if (head.body_bytes() + std::ssize(bytes) + kTrailerBytes != file.info.size) {
    return Damaged("it is not as long as its head says");
  }
  return Pack(std::make_shared<const BlockFile>(std::move(file)),
              std::make_shared<const PackHead>(std::move(head)));
}

const SectionEntry* Pack::FindSection(const SectionLabel& wanted) const {
  for (const SectionEntry& section : head_->sections) {
    if (section.label.Serves(wanted)) return &section;
  }
  return nullptr;
}

BlockReader Pack::Table(const ReadContext& context, Reach reach) const {
  return {*file_, {0, head_->names.end()}, RegionSalt(head_->id, 0), context, reach};
}

Section Pack::OpenSection(const SectionEntry& entry, const PackLayout& layout, int64_t fragments,
                          const ReadContext& context, Reach reach) const {
  const uint64_t salt = RegionSalt(head_->id, 1 + (&entry - head_->sections.data()));
  return {{*file_, entry.region, salt, context, reach}, entry.head, layout.rows(), fragments};
}

arrow::Result<std::shared_ptr<const PackLayout>> Pack::LoadLayout(const ReadContext& context,
                                                                  Reach reach) const {
  ARROW_ASSIGN_OR_RAISE(
      auto layout, Table(context, reach).LoadOne<PackLayout>(head_->layout, &PackLayout::Decode));
  if (std::cmp_not_equal(layout->files(), head_->files)) return Damaged("its layout is malformed");
  return layout;
}

arrow::Result<std::shared_ptr<const PackStamps>> Pack::LoadStamps(const ReadContext& context,
                                                                  Reach reach) const {
  ARROW_ASSIGN_OR_RAISE(
      auto stamps, Table(context, reach).LoadOne<PackStamps>(head_->stamps, &PackStamps::Decode));
  if (std::ssize(stamps->stamps) != head_->files) return Damaged("its stamps are malformed");
  return stamps;
}

arrow::Result<std::vector<NamedFile>> Pack::ReadNames(const ReadContext& context) const {
  BlockStream stream(Table(context), 0);
  ARROW_ASSIGN_OR_RAISE(const std::string_view payload, stream.Read(head_->names));
  ARROW_ASSIGN_OR_RAISE(auto names, DecodeNames(payload));
  if (std::ssize(names) != head_->files) return Damaged("its list of files is malformed");
  return names;
}

arrow::Status Pack::CheckBody(const ReadContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto input, storage().OpenImmutable(info(), context.counters));
  RunningChecksum checksum;
  const int64_t size = head_->body_bytes();
  for (int64_t offset = 0; offset < size; offset += kBodyStepBytes) {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    const arrow::io::ReadRange step{offset, std::min(kBodyStepBytes, size - offset)};
    ARROW_ASSIGN_OR_RAISE(const auto bytes, input->Read(step, context.counters));
    checksum.Add(std::string_view(*bytes));
  }
  if (checksum.value() != head_->body_checksum) return Damaged("it fails its checksum");
  return arrow::Status::OK();
}

bool IsUnusable(const arrow::Status& status) {
  return IsDamaged(status) || IsChangedFile(status) || IsAccessDenied(status) ||
         status.IsNotImplemented();
}

std::string DescribeUnusable(std::string_view path, const arrow::Status& status) {
  if (IsChangedFile(status)) {
    return fmt::format("index file \"{}\" was removed while in use; its data is scanned", path);
  }
  if (IsAccessDenied(status)) {
    return fmt::format("index file \"{}\" may not be read by this user; its data is scanned", path);
  }
  if (status.IsNotImplemented()) {
    return fmt::format("index file \"{}\" is not used: {}, from a later release of Hayfork", path,
                       status.message());
  }
  return fmt::format(
      "index file \"{}\" is damaged: {}; its data is scanned until {}", path, status.message(),
      path.ends_with(".index") ? "you remove it and add the index again"
                               : "UPDATE INDEXES or `hayfork index update` rebuilds it");
}

arrow::Result<std::vector<arrow::Status>> LoadEach(
    FileSystem& storage, size_t count, const std::function<arrow::Status(size_t, Reach)>& task) {
  std::vector<arrow::Status> faults(count);
  const auto run = [&](size_t i, Reach reach) {
    faults[i] = task(i, reach);
    return IsUnusable(faults[i]) ? arrow::Status::OK() : faults[i];
  };
  const Reach first = storage.is_remote() ? Reach::kCacheOnly : Reach::kStorage;
  std::vector<size_t> missed;
  for (size_t i = 0; i < count; ++i) {
    const arrow::Status status = run(i, first);
    if (status.ok()) continue;
    if (first == Reach::kStorage || !status.IsKeyError()) return status;
    missed.push_back(i);
  }
  ARROW_RETURN_NOT_OK(ForEachConcurrently(
      storage, std::ssize(missed), [&](int64_t i) { return run(missed[i], Reach::kStorage); }));
  return faults;
}

}  // namespace hayfork::packs
