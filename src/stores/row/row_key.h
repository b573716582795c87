// Encodes a primary key as bytes that sort as the key does. Each column adds one part:
//
//   01, 8 or 16 bytes          a value whose key (core/predicate/key.h) has a fixed size
//   01, the bytes, 00 01       any other value, with 00 written as 00 FF
//   02                         NULL
//
// No part is a prefix of another, and the key of the leading columns is a prefix of the whole key.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/index/fragment.h"
#include "core/table/definition.h"

namespace hayfork::rowstore {

inline constexpr std::string_view kFirstPart = "\x01";
inline constexpr std::string_view kNullPart = "\x02";
/// Sorts after every part, and so after every row's key.
inline constexpr std::string_view kPastParts = "\x03";

class KeyCodec {
 public:
  explicit KeyCodec(const TableDefinition& table);

  /// The table's columns that make the key.
  const std::vector<int>& columns() const { return columns_; }
  size_t size() const { return columns_.size(); }

  /// Appends the part for `value`, which is a Key of the key's column at position `place`.
  void AppendPart(size_t place, std::string_view value, std::string* key) const;
  /// Sets `key` to the encoded key of `row`.
  void Encode(RowRef row, std::string* key) const;

  /// Returns the first `count` parts of `key`.
  std::string_view Prefix(std::string_view key, size_t count) const;

 private:
  std::vector<int> columns_;
  /// The size of each column's values, or 0 where it varies.
  std::vector<size_t> widths_;
};

}  // namespace hayfork::rowstore
