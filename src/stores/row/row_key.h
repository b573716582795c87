// A row's primary key as bytes that sort as the key does. Each column in turn:
//
//   01, 8 or 16 bytes          a value whose key (core/predicate/key.h) has a fixed size
//   01, the bytes, 00 01       any other value, with 00 written as 00 FF
//   02                         NULL
//
// So no part begins another, and the key of the first columns is a prefix of the whole.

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
/// Above every part, and so above every row's key.
inline constexpr std::string_view kPastParts = "\x03";

class KeyCodec {
 public:
  explicit KeyCodec(const TableDefinition& table);

  /// The table's columns that make the key.
  const std::vector<int>& columns() const { return columns_; }
  size_t size() const { return columns_.size(); }

  /// `value` is a Key of the `place`th column.
  void AppendPart(size_t place, std::string_view value, std::string* key) const;
  /// Replaces `key`.
  void Encode(RowRef row, std::string* key) const;

  /// The first `count` parts of `key`.
  std::string_view Prefix(std::string_view key, size_t count) const;

 private:
  std::vector<int> columns_;
  /// 0 where it varies.
  std::vector<size_t> widths_;
};

}  // namespace hayfork::rowstore
