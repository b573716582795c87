#include "core/index/pack/format/blocks.h"

#include <algorithm>

namespace hayfork::packs {
namespace {

struct BlockKey {
  char word[8] = "block";
  Digest file;
  const void* type;
  BlockRef place;

  std::string_view view() const { return {reinterpret_cast<const char*>(this), sizeof(*this)}; }
};
static_assert(std::has_unique_object_representations_v<BlockKey>);

}  // namespace

BlockWriter::BlockWriter(std::string* bytes, uint64_t salt)
    : BlockWriter(
          [bytes](std::string_view more) {
            bytes->append(more);
            return arrow::Status::OK();
          },
          salt) {}

arrow::Result<BlockRef> BlockWriter::Add(std::string_view payload) {
  ByteWriter checksum;
  checksum.Fixed(Checksum(payload, salt_ + size_));
  ARROW_RETURN_NOT_OK(sink_(payload));
  ARROW_RETURN_NOT_OK(sink_(checksum.view()));
  const BlockRef block{size_, std::ssize(payload) + kChecksumBytes};
  size_ = block.end();
  return block;
}

BlockFile::BlockFile(std::shared_ptr<FileSystem> storage, FileInfo info)
    : storage(std::move(storage)), info(std::move(info)) {
  ByteWriter out;
  out.String(this->info.path);
  out.Number(this->info.size);
  out.String(this->info.identity);
  name = DigestOf(out.view());
}

arrow::Result<std::vector<std::shared_ptr<const Block>>> BlockReader::Load(
    std::span<const BlockRef> blocks) const {
  return Load<Block>(blocks, [](size_t, std::string_view payload) { return Block(payload); });
}

arrow::Status BlockReader::LoadAny(
    std::span<const BlockRef> blocks, const void* type,
    const std::function<arrow::Result<Parsed>(size_t, std::string_view)>& parse,
    const std::function<void(size_t, const std::shared_ptr<const void>&)>& take) const {
  BlockKey key{.file = file_->name, .type = type};
  const auto key_of = [&](BlockRef block) {
    key.place = {region_.offset + block.offset, block.size};
    return key.view();
  };
  std::vector<size_t> places;
  std::vector<BlockRef> missing;
  for (size_t i = 0; i < blocks.size(); ++i) {
    ARROW_RETURN_NOT_OK(CheckInside(blocks[i]));
    if (const auto value = context_->cache.Find<void>(key_of(blocks[i]))) {
      take(i, value);
      continue;
    }
    if (reach_ == Reach::kCacheOnly) return NotCached();
    places.push_back(i);
    missing.push_back(blocks[i]);
  }
  if (missing.empty()) return arrow::Status::OK();

  ARROW_ASSIGN_OR_RAISE(auto buffers, Fetch(missing));
  for (size_t i = 0; i < missing.size(); ++i) {
    const std::shared_ptr<arrow::Buffer> buffer = std::move(buffers[i]);
    ARROW_ASSIGN_OR_RAISE(const auto payload, Unseal(missing[i], buffer->data_as<char>()));
    ARROW_ASSIGN_OR_RAISE(Parsed parsed, parse(places[i], payload));
    take(places[i], parsed.value);
    context_->cache.Insert(std::string(key_of(missing[i])), std::move(parsed.value),
                           parsed.bytes + kCacheEntryBytes);
  }
  return arrow::Status::OK();
}

arrow::Status BlockReader::Anticipate(std::span<const BlockRef> blocks,
                                      std::span<const BlockRef> guesses) {
  if (!is_remote() || reach_ == Reach::kCacheOnly) return arrow::Status::OK();
  BlockReader cached = *this;
  cached.reach_ = Reach::kCacheOnly;
  if (cached.Load(blocks).ok()) return arrow::Status::OK();
  std::vector<BlockRef> ranges(blocks.begin(), blocks.end());
  ranges.insert(ranges.end(), guesses.begin(), guesses.end());
  for (const BlockRef range : ranges) ARROW_RETURN_NOT_OK(CheckInside(range));
  ARROW_ASSIGN_OR_RAISE(held_bytes_, Fetch(ranges));
  held_ = std::move(ranges);
  return arrow::Status::OK();
}

arrow::Status BlockReader::CheckInside(BlockRef block) const {
  if (block.offset < 0 || block.size < kChecksumBytes || block.offset > size() - block.size) {
    return Damaged("a block lies outside its region");
  }
  return arrow::Status::OK();
}

// The file is opened for each round, which costs no request, so that no number of packs can use up
// the process's descriptors.
arrow::Result<std::vector<std::shared_ptr<arrow::Buffer>>> BlockReader::Fetch(
    std::span<const BlockRef> ranges) const {
  ARROW_RETURN_NOT_OK(context_->CheckCancelled());
  std::vector<std::shared_ptr<arrow::Buffer>> buffers;
  for (const BlockRef range : ranges) {
    const auto held =
        std::ranges::find_if(held_, [&](BlockRef next) { return next.Contains(range); });
    if (held == held_.end()) break;
    buffers.push_back(arrow::SliceBuffer(held_bytes_[held - held_.begin()],
                                         range.offset - held->offset, range.size));
  }
  if (buffers.size() == ranges.size()) return buffers;

  std::vector<arrow::io::ReadRange> placed;
  placed.reserve(ranges.size());
  for (const BlockRef range : ranges) placed.push_back({region_.offset + range.offset, range.size});
  ARROW_ASSIGN_OR_RAISE(const auto input,
                        file_->storage->OpenImmutable(file_->info, context_->counters));
  return input->ReadRanges(placed, context_->counters);
}

arrow::Result<std::string_view> BlockReader::Unseal(BlockRef block, const char* bytes) const {
  const std::string_view payload(bytes, block.size - kChecksumBytes);
  if (LoadLittle<uint64_t>(bytes + payload.size()) != Checksum(payload, salt_ + block.offset)) {
    return Damaged("a block fails its checksum");
  }
  return payload;
}

arrow::Result<std::string_view> BlockStream::Read(BlockRef block) {
  ARROW_RETURN_NOT_OK(reader_.CheckInside(block));
  if (reader_.file_ == nullptr) return reader_.Unseal(block, reader_.memory_.data() + block.offset);
  if (!held_.Contains(block)) {
    const BlockRef range{block.offset,
                         std::max(block.size, std::min(ahead_bytes_, end_ - block.offset))};
    held_ = {};
    buffer_.reset();
    ARROW_ASSIGN_OR_RAISE(auto buffers, reader_.Fetch({&range, 1}));
    buffer_ = std::move(buffers.front());
    held_ = range;
  }
  return reader_.Unseal(block, buffer_->data_as<char>() + (block.offset - held_.offset));
}

}  // namespace hayfork::packs
