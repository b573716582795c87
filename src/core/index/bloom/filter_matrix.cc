#include "core/index/bloom/filter_matrix.h"

#include <algorithm>
#include <bit>

namespace hayfork::packs {
namespace {

// With these limits, no size overflows.
constexpr int64_t kMaxFilterBits = int64_t{1} << 34;
constexpr int64_t kMaxMatrixWidth = int64_t{1} << 28;
constexpr int64_t kMaxFilterProbes = 64;

}  // namespace

uint64_t RoundUpToLadder(uint64_t bits) {
  if (bits <= 2048) return bits == 0 ? 0 : std::bit_ceil(std::max<uint64_t>(bits, 64));
  const uint64_t unit = std::bit_floor(bits) / 32;
  for (const uint64_t step : {32, 38, 45, 54}) {
    if (step * unit >= bits) return step * unit;
  }
  return 64 * unit;
}

BlockRef Matrix::BlockOf(uint64_t row) const {
  const int64_t each = block_rows();
  const auto size = [&](int64_t rows) { return (rows * width + 7) / 8 + kChecksumBytes; };
  const int64_t block = static_cast<int64_t>(row) / each;
  return {members.end() + block * size(each),
          size(std::min(each, static_cast<int64_t>(of.shape.bits) - block * each))};
}

arrow::Result<std::vector<Matrix>> DecodeMatrices(std::string_view head) {
  ByteReader in(head);
  std::vector<Matrix> matrices;
  matrices.reserve(head.size() / 5);
  for (int64_t offset = 0; !in.done(); offset = matrices.back().end()) {
    Matrix& matrix = matrices.emplace_back();
    matrix.of.tag = static_cast<int>(in.Number(UINT8_MAX));
    matrix.of.shape.bits = in.Number(kMaxFilterBits);
    matrix.of.shape.probes = static_cast<int>(in.Number(kMaxFilterProbes));
    matrix.width = in.Number(kMaxMatrixWidth);
    matrix.members = {offset, in.Number(ByteReader::kMaxNumber - offset)};
    if (!in.ok() || matrix.width == 0 || matrix.of.shape.bits % 64 != 0) {
      return Damaged("its list of filters is malformed");
    }
  }
  return matrices;
}

arrow::Result<MatrixMembers> MatrixMembers::Decode(std::string_view payload, const Matrix& matrix,
                                                   int64_t section_fragments) {
  ByteReader in(payload);
  MatrixMembers members;
  for (int64_t next = 0; in.ok() && !in.done();) {
    next += in.Number(section_fragments - next);
    const int64_t end = next + in.Number(section_fragments - next);
    for (; next < end; ++next) members.fragments.push_back(next);
  }
  if (!in.ok() || std::ssize(members.fragments) != matrix.width) {
    return Damaged("the fragments of its filters are malformed");
  }
  return members;
}

arrow::Status MatrixWriter::Begin(FilterClass of, std::span<const uint32_t> fragments) {
  if (std::ssize(fragments) > kMaxMatrixWidth) return Invalid("a pack has too many fragments");
  ByteWriter runs;
  for (size_t first = 0, end = 0; first < fragments.size(); first = end) {
    while (end < fragments.size() && fragments[end] - fragments[first] == end - first) ++end;
    runs.Number(fragments[first] - (first == 0 ? 0 : fragments[first - 1] + 1));
    runs.Number(end - first);
  }
  ARROW_ASSIGN_OR_RAISE(const BlockRef members, out_.Add(runs.view()));
  matrix_ = {of, std::ssize(fragments), members};
  head_.Number(of.tag);
  head_.Number(of.shape.bits);
  head_.Number(of.shape.probes);
  head_.Number(matrix_.width);
  head_.Number(members.size);
  rows_left_ = static_cast<int64_t>(of.shape.bits);
  BeginBlock();
  return arrow::Status::OK();
}

void MatrixWriter::BeginBlock() {
  block_left_ = std::min(matrix_.block_rows(), rows_left_);
  rows_left_ -= block_left_;
}

arrow::Status MatrixWriter::EndBlock() {
  BeginBlock();
  return out_.Add(bits_.Finish()).status();
}

arrow::Result<MatrixMembers> MatrixReader::ReadMembers() {
  ARROW_ASSIGN_OR_RAISE(const std::string_view payload, stream_.Read(matrix_.members));
  return MatrixMembers::Decode(payload, matrix_, section_fragments_);
}

arrow::Status MatrixReader::NextBlock() {
  ARROW_ASSIGN_OR_RAISE(const auto payload, stream_.Read(matrix_.BlockOf(next_block_row_)));
  bytes_ = payload.data();
  position_ = 0;
  block_left_ = matrix_.block_rows();
  next_block_row_ += block_left_;
  return arrow::Status::OK();
}

}  // namespace hayfork::packs
