#include "core/parquet/row_group_map.h"

#include <atomic>
#include <vector>

#include "core/base/error.h"
#include "core/parquet/chunk_map.h"

namespace hayfork {
namespace {

constexpr uint8_t kMapVersion = 1;

std::string SerializeMap(int64_t rows, std::span<const pq::ChunkMap> chunks, bool has_pages) {
  std::string payload;
  PutVarint(rows, &payload);
  payload.push_back(has_pages ? 1 : 0);
  PutVarint(chunks.size(), &payload);
  std::string record;
  for (const pq::ChunkMap& chunk : chunks) {
    record.clear();
    pq::PutChunk(chunk, &record);
    PutVarint(record.size(), &payload);
    payload += record;
  }
  return pq::Seal(kMapVersion, payload);
}

}  // namespace

struct RowGroupMap::State {
  struct Slot {
    ~Slot() { delete parsed.load(); }

    pq::Bytes record;
    mutable std::atomic<const pq::ChunkMap*> parsed = nullptr;
  };

  explicit State(std::string sealed) : bytes(std::move(sealed)) {
    ByteReader in(pq::AsBytes(bytes).subspan(pq::kSealBytes));
    rows = in.Number(INT64_MAX);
    has_pages = in.Number(1) == 1;
    slots = std::vector<Slot>(in.Count());
    for (Slot& slot : slots) slot.record = in.Take(in.Varint());
    well_formed = in.ok() && in.rest().empty();
  }

  const std::string bytes;
  int64_t rows = 0;
  bool has_pages = false;
  bool well_formed = false;
  std::vector<Slot> slots;
};

arrow::Result<RowGroupMap> RowGroupMap::Parse(std::string_view bytes) {
  ARROW_RETURN_NOT_OK(pq::Unseal(kMapVersion, bytes, "the page map"));
  auto state = std::make_shared<const State>(std::string(bytes));
  if (!state->well_formed) return Invalid("the page map is damaged");
  return RowGroupMap(std::move(state));
}

RowGroupMap::RowGroupMap(int64_t rows, std::span<const pq::ChunkMap> chunks, bool has_pages)
    : state_(std::make_shared<const State>(SerializeMap(rows, chunks, has_pages))) {}

const std::string& RowGroupMap::Serialize() const { return state_->bytes; }
int64_t RowGroupMap::rows() const { return state_->rows; }
bool RowGroupMap::has_pages() const { return state_->has_pages; }
int RowGroupMap::leaf_count() const { return static_cast<int>(state_->slots.size()); }

int64_t RowGroupMap::memory_bytes() const {
  constexpr int64_t kParsedBytesPerByte = 8;
  return std::ssize(state_->bytes) * (has_pages() ? kParsedBytesPerByte : 1) +
         leaf_count() * int64_t{sizeof(State::Slot) + sizeof(pq::ChunkMap)};
}

arrow::Result<const pq::ChunkMap*> RowGroupMap::Chunk(int leaf) const {
  const State::Slot& slot = state_->slots[leaf];
  const pq::ChunkMap* known = slot.parsed.load();
  if (known != nullptr) return known;
  ARROW_ASSIGN_OR_RAISE(pq::ChunkMap chunk, pq::ParseChunk(slot.record, has_pages()));
  auto parsed = std::make_unique<const pq::ChunkMap>(std::move(chunk));
  return slot.parsed.compare_exchange_strong(known, parsed.get()) ? parsed.release() : known;
}

}  // namespace hayfork
