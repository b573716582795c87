#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace hayfork {

/// A copy-on-write vector whose copies share storage in chunks. The next version of a table thus
/// costs a pointer for each chunk, and a copy of only the chunks that change.
///
/// Threads may read one copy while another thread edits a different copy, provided that the vector
/// from which the edited one was copied outlives the editing.
template <typename T>
class SharedVector {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](size_t i) const { return (*chunks_[i / kChunkSize])[i % kChunkSize]; }
  const T& back() const { return (*this)[size_ - 1]; }

  T& Edit(size_t i) {
    std::shared_ptr<Chunk>& chunk = chunks_[i / kChunkSize];
    if (chunk.use_count() > 1) chunk = std::make_shared<Chunk>(*chunk);
    return (*chunk)[i % kChunkSize];
  }

  void PushBack(T value) {
    if (size_ == chunks_.size() * kChunkSize) chunks_.push_back(std::make_shared<Chunk>());
    Edit(size_) = std::move(value);
    ++size_;
  }

  /// Keeps the first `size` elements.
  void Truncate(size_t size) {
    while (size_ > size) Edit(--size_) = T();
    chunks_.resize((size_ + kChunkSize - 1) / kChunkSize);
  }

 private:
  static constexpr size_t kChunkSize = 128;
  using Chunk = std::array<T, kChunkSize>;

  std::vector<std::shared_ptr<Chunk>> chunks_;
  size_t size_ = 0;
};

}  // namespace hayfork
