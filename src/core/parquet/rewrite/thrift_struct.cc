#include "core/parquet/rewrite/thrift_struct.h"

#include <arrow/buffer.h>

#include "core/base/error.h"

namespace hayfork::pq {
namespace {

/// The most that a field's header can hold as a step between ids, and a list's as its size.
constexpr int kLargestNibble = 15;

}  // namespace

ThriftStruct ThriftStruct::Read(ThriftReader& in) {
  ThriftStruct read;
  for (ThriftField field; in.Next(&field);) {
    const uint8_t* begin = in.position();
    in.Skip(field);
    read.fields_[field.id] = {field.type, std::string(AsText({begin, in.position()}))};
  }
  return read;
}

arrow::Result<ThriftStruct> ThriftStruct::Parse(std::string_view bytes) {
  ThriftReader in(AsBytes(bytes));
  ThriftStruct read = Read(in);
  if (!in.ok()) return Invalid("its footer is damaged");
  return read;
}

ThriftReader ThriftStruct::Open(int id, ThriftField* field) const {
  const auto found = fields_.find(id);
  if (found == fields_.end()) return ThriftReader({});
  *field = {id, found->second.type};
  return ThriftReader(AsBytes(found->second.bytes));
}

int64_t ThriftStruct::Int(int id) const {
  ThriftField field;
  return Open(id, &field).Int(field);
}

std::vector<int64_t> ThriftStruct::Ints(int id) const {
  const auto found = fields_.find(id);
  if (found == fields_.end() || found->second.type != ThriftField::kList) return {};
  ByteReader header(found->second.bytes);
  const uint8_t head = header.Byte();
  std::vector<int64_t> values(head >> 4 == kLargestNibble ? header.Varint() : head >> 4);
  ThriftReader in(header.rest());
  for (int64_t& value : values) value = in.Int({id, static_cast<uint8_t>(head & kLargestNibble)});
  return values;
}

std::string_view ThriftStruct::Binary(int id) const {
  ThriftField field;
  return Open(id, &field).Binary(field);
}

ThriftStruct ThriftStruct::Struct(int id) const {
  ThriftField field;
  ThriftReader in = Open(id, &field);
  return in.Struct(field) ? Read(in) : ThriftStruct();
}

std::vector<ThriftStruct> ThriftStruct::Structs(int id) const {
  ThriftField field;
  ThriftReader in = Open(id, &field);
  std::vector<ThriftStruct> values(in.Structs(field));
  for (ThriftStruct& value : values) value = Read(in);
  return values;
}

void ThriftStruct::SetInt(int id, ThriftField::Type type, int64_t value) {
  PutVarint(value * 2, &(fields_[id] = {type}).bytes);
}

void ThriftStruct::SetBinary(int id, std::string_view value) {
  std::string bytes;
  PutVarint(value.size(), &bytes);
  fields_[id] = {ThriftField::kBinary, std::move(bytes.append(value))};
}

void ThriftStruct::SetStruct(int id, const ThriftStruct& value) {
  fields_[id] = {ThriftField::kStruct, value.Serialize()};
}

void ThriftStruct::SetStructs(int id, std::span<const ThriftStruct> values) {
  const size_t short_size = std::min<size_t>(values.size(), kLargestNibble);
  std::string bytes(1, static_cast<char>(short_size << 4 | ThriftField::kStruct));
  if (short_size == kLargestNibble) PutVarint(values.size(), &bytes);
  for (const ThriftStruct& value : values) bytes += value.Serialize();
  fields_[id] = {ThriftField::kList, std::move(bytes)};
}

void ThriftStruct::CopyField(int id, const ThriftStruct& other) {
  if (const auto found = other.fields_.find(id); found != other.fields_.end()) {
    fields_[id] = found->second;
  }
}

std::string ThriftStruct::Serialize() const {
  std::string bytes;
  int64_t last = 0;
  for (const auto& [id, value] : fields_) {
    const bool is_near = id > last && id - last <= kLargestNibble;
    bytes.push_back(static_cast<char>((is_near ? id - last : 0) << 4 | value.type));
    if (!is_near) PutVarint(id < 0 ? -2 * id - 1 : 2 * id, &bytes);
    bytes += value.bytes;
    last = id;
  }
  bytes.push_back(ThriftField::kStop);
  return bytes;
}

arrow::Result<ThriftStruct> ReadFooterStruct(InputFile& file, IoCounters& counters) {
  // The file ends with the footer, its length and "PAR1".
  const int64_t length_at = file.info().size - 8;
  if (length_at < 0) return Invalid("it is not a Parquet file");
  ARROW_ASSIGN_OR_RAISE(const auto trailer, file.Read({length_at, 8}, counters));
  const int64_t length = LoadLittle<uint32_t>(trailer->data());
  if (!std::string_view(*trailer).ends_with("PAR1") || length > length_at) {
    return Invalid("it is not a Parquet file");
  }
  ARROW_ASSIGN_OR_RAISE(const auto footer, file.Read({length_at - length, length}, counters));
  return ThriftStruct::Parse(std::string_view(*footer));
}

}  // namespace hayfork::pq
