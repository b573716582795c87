// A Thrift struct that can be edited. Fields that nobody asks about keep their bytes, so a footer's
// schema can be carried over whole, even with annotations that no library here knows.

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/thrift.h"
#include "core/storage/file_system.h"

namespace hayfork::pq {

/// The fields of one struct, by id. A field that is absent, or has another type than the one asked
/// for, reads as empty.
class ThriftStruct {
 public:
  /// Parses a struct in the compact protocol. Nested values are checked now, and parsed when read.
  static arrow::Result<ThriftStruct> Parse(std::string_view bytes);

  bool Has(int id) const { return fields_.contains(id); }
  int64_t Int(int id) const;
  std::vector<int64_t> Ints(int id) const;
  /// The result lasts until the field is changed.
  std::string_view Binary(int id) const;
  ThriftStruct Struct(int id) const;
  std::vector<ThriftStruct> Structs(int id) const;

  /// `value` must not be negative.
  void SetInt(int id, ThriftField::Type type, int64_t value);
  void SetBinary(int id, std::string_view value);
  void SetStruct(int id, const ThriftStruct& value);
  void SetStructs(int id, std::span<const ThriftStruct> values);
  /// Copies a field from `other`, if it has that field.
  void CopyField(int id, const ThriftStruct& other);

  std::string Serialize() const;

 private:
  struct Value {
    uint8_t type = ThriftField::kStop;
    std::string bytes;
  };

  /// Reads up to the struct's end.
  static ThriftStruct Read(ThriftReader& in);
  /// Returns a reader at the field's value, and puts the value's type in `field`.
  ThriftReader Open(int id, ThriftField* field) const;

  std::map<int64_t, Value> fields_;
};

/// Reads the FileMetaData with which a Parquet file ends.
arrow::Result<ThriftStruct> ReadFooterStruct(InputFile& file, IoCounters& counters);

}  // namespace hayfork::pq
