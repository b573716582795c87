#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hayfork {

/// A list of strings in one buffer. It needs no offsets for as long as all have the same length.
class ByteStrings {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view operator[](size_t i) const {
    if (starts_.empty()) return {bytes_.data() + i * stride_, stride_};
    return {bytes_.data() + starts_[i], starts_[i + 1] - starts_[i]};
  }
  std::string_view back() const { return (*this)[size_ - 1]; }

  void Add(std::string_view bytes);
  void Reserve(size_t bytes) { bytes_.reserve(bytes); }
  /// The sum of the strings' lengths.
  size_t total_length() const { return bytes_.size(); }
  int64_t size_bytes() const {
    return static_cast<int64_t>(bytes_.capacity() + starts_.capacity() * sizeof(size_t));
  }

  /// Returns the first position in an ascending list whose string is not below `bound`.
  size_t LowerBound(std::string_view bound) const { return Search(bound, 0, size_); }
  /// Does what LowerBound does from position `from` on, in time that grows with the logarithm of
  /// the distance.
  size_t Gallop(std::string_view bound, size_t from) const;

  /// Returns the strings in ascending order. None may be a proper prefix of another.
  ByteStrings Sorted() const;
  /// Merges two ascending lists.
  static ByteStrings Merge(const ByteStrings& a, const ByteStrings& b);

 private:
  size_t Search(std::string_view bound, size_t begin, size_t end) const;

  std::string bytes_;
  size_t size_ = 0;
  size_t stride_ = 0;
  /// Empty, or where each string starts and where the last one ends.
  std::vector<size_t> starts_;
};

/// Returns how many bytes two strings share at their start.
size_t SharedLength(std::string_view a, std::string_view b);

}  // namespace hayfork
