// Reads and writes Thrift's compact protocol, which footers and page headers use. Arrow's parser
// does not tell where a page lies, and it builds every statistic of a footer, which this one skips.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/parquet/wire.h"

namespace hayfork::pq {

struct ThriftField {
  enum Type : uint8_t {
    kStop,
    kTrue,
    kFalse,
    kByte,
    kInt16,
    kInt32,
    kInt64,
    kDouble,
    kBinary,
    kList,
    kSet,
    kMap,
    kStruct,
    kUuid,
  };

  int64_t id = 0;
  uint8_t type = kStop;
};

/// Reads a struct as `for (ThriftField f; in.Next(&f);)`, with one call for each field's value.
/// A value of another type than the one asked for is skipped, as Thrift does, and reads as empty.
class ThriftReader {
 public:
  explicit ThriftReader(Bytes bytes) : in_(bytes) {}

  bool ok() const { return in_.ok(); }
  const uint8_t* position() const { return in_.rest().data(); }

  /// Moves to the next field. Returns false at the struct's end, and after a failure.
  bool Next(ThriftField* field);

  int64_t Int(const ThriftField& field);
  std::string_view Binary(const ThriftField& field);
  /// Enters a struct, and returns whether its fields follow.
  bool Struct(const ThriftField& field);
  /// Enters a list of structs, and returns how many follow.
  int64_t Structs(const ThriftField& field);
  void Skip(const ThriftField& field) { SkipValue(field.type, 0); }

 private:
  int64_t ListSize(uint8_t* element_type);
  void SkipValue(uint8_t type, int depth);
  void SkipElement(uint8_t type, int depth);

  ByteReader in_;
};

/// Writes a struct's fields in order. Each `step` is the field's id minus that of the field before
/// it, and must be from 1 to 15.
class ThriftWriter {
 public:
  void Field(int step, ThriftField::Type type) { Raw(static_cast<char>(step << 4 | type)); }
  /// `value` must not be negative.
  void Int(int step, ThriftField::Type type, int64_t value);
  void Binary(int step, std::string_view value);
  void List(int step, ThriftField::Type element_type, int64_t size);
  void EndStruct() { Raw('\0'); }
  template <typename Text>
  void Raw(const Text& text) {
    bytes_ += text;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace hayfork::pq
