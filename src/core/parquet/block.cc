#include "core/parquet/block.h"

#include <algorithm>

#include <arrow/util/compression.h>

#include "core/base/error.h"

namespace hayfork::pq {
namespace {

/// Decoding part of a block this often costs about as much as touching the memory to keep it.
constexpr int kMostCopies = 2;

arrow::Result<arrow::Compression::type> ArrowCodec(Codec codec) {
  using enum arrow::Compression::type;
  constexpr std::pair<Codec, arrow::Compression::type> kCodecs[] = {{Codec::kGzip, GZIP},
                                                                    {Codec::kBrotli, BROTLI},
                                                                    {Codec::kLz4Hadoop, LZ4_HADOOP},
                                                                    {Codec::kZstd, ZSTD},
                                                                    {Codec::kLz4Raw, LZ4}};
  for (const auto& [stored, type] : kCodecs) {
    if (stored == codec) return type;
  }
  return Invalid("its codec ({}) is not supported; rewrite the file with Snappy or Zstandard",
                 codec == Codec::kLzo ? "LZO" : std::to_string(static_cast<int>(codec)));
}

arrow::Status Undecodable() { return Invalid("a page is damaged, and cannot be decompressed"); }

}  // namespace

Block::Block(std::shared_ptr<arrow::Buffer> stored, const PageMap& page, int index, Codec codec)
    : codec_(codec),
      is_whole_page_(page.blocks.empty()),
      level_bytes_(page.level_bytes()),
      size_(page.block(index).size),
      memory_bytes_(sizeof(Block) + stored->size()) {
  const BlockMap map = page.block(index);
  // Writers store nothing for a v2 page that has no values, even if it is "compressed".
  if (!page.compressed || map.begin + map.size <= level_bytes_) {
    bytes_ = std::move(stored);
    ready_ = size_;
  } else if (IsOneLiteral(stored->span_as<uint8_t>())) {
    bytes_ = arrow::SliceBuffer(stored, stored->size() - size_);
    ready_ = size_;
  } else {
    stored_ = std::move(stored);
    memory_bytes_ += size_;
  }
}

bool Block::IsOneLiteral(Bytes stored) const {
  if (codec_ != Codec::kSnappy) return false;
  ByteReader in(stored);
  if (is_whole_page_ && (level_bytes_ > 0 || in.Number(INT32_MAX) != size_ || !in.ok())) {
    return false;
  }
  return IsOneSnappyLiteral(in.rest(), size_);
}

std::shared_ptr<const Block> Block::CopyIfSeldomRead(const PageMap& page, int index) const {
  if (codec_ != Codec::kSnappy || size_ > kBlockBytes || ready_ > 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!stored_ || copies_ == kMostCopies) return nullptr;
  ++copies_;
  return std::make_shared<const Block>(stored_, page, index, codec_);
}

arrow::Result<Bytes> Block::Decompress(int64_t wanted) const {
  if (size_ == 0) return Bytes();
  const std::scoped_lock lock(mutex_);
  if (!bytes_) {
    ARROW_ASSIGN_OR_RAISE(bytes_, arrow::AllocateBuffer(int64_t{size_} + kSnappySlack));
  }
  const auto target = static_cast<int32_t>(std::min<int64_t>(wanted, size_));
  if (ready_ < target && is_whole_page_) {
    ARROW_RETURN_NOT_OK(DecompressPage());
    ready_ = size_;
  } else if (ready_ < target) {
    SnappyProgress progress = progress_;
    if (!DecodeSnappyBlock(stored_->span_as<uint8_t>(), bytes_->mutable_data(), size_, target,
                           &progress)) {
      return Undecodable();
    }
    progress_ = progress;
    ready_ = progress.out;
  }
  if (ready_ == size_) stored_.reset();
  return Bytes(bytes_->data(), ready_);
}

arrow::Status Block::DecompressPage() const {
  std::copy_n(stored_->data(), level_bytes_, bytes_->mutable_data());
  if (codec_ == Codec::kSnappy) {
    return DecodeSnappy(stored_->span_as<uint8_t>().subspan(level_bytes_),
                        bytes_->mutable_data() + level_bytes_, size_ - level_bytes_)
               ? arrow::Status::OK()
               : Undecodable();
  }
  ARROW_ASSIGN_OR_RAISE(const auto type, ArrowCodec(codec_));
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(type));
  const auto size =
      codec->Decompress(stored_->size() - level_bytes_, stored_->data() + level_bytes_,
                        size_ - level_bytes_, bytes_->mutable_data() + level_bytes_);
  return size.ok() && *size == size_ - level_bytes_ ? arrow::Status::OK() : Undecodable();
}

}  // namespace hayfork::pq
