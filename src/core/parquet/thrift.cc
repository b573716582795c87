#include "core/parquet/thrift.h"

namespace hayfork::pq {
namespace {

constexpr int kMaxThriftDepth = 32;

int64_t FromZigzag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ -(value & 1)); }

}  // namespace

bool ThriftReader::Next(ThriftField* field) {
  const uint8_t head = in_.Byte();
  field->type = head & 15;
  if (field->type == ThriftField::kStop) return false;
  field->id = head > 15 ? field->id + (head >> 4) : FromZigzag(in_.Number(UINT32_MAX));
  return true;
}

int64_t ThriftReader::Int(const ThriftField& field) {
  if (field.type >= ThriftField::kInt16 && field.type <= ThriftField::kInt64) {
    return FromZigzag(in_.Varint());
  }
  Skip(field);
  return 0;
}

std::string_view ThriftReader::Binary(const ThriftField& field) {
  if (field.type == ThriftField::kBinary) return in_.String();
  Skip(field);
  return {};
}

bool ThriftReader::Struct(const ThriftField& field) {
  if (field.type == ThriftField::kStruct) return true;
  Skip(field);
  return false;
}

int64_t ThriftReader::Structs(const ThriftField& field) {
  if (field.type != ThriftField::kList) {
    Skip(field);
    return 0;
  }
  uint8_t type = 0;
  const int64_t size = ListSize(&type);
  return size == 0 || type == ThriftField::kStruct ? size : in_.Fail();
}

int64_t ThriftReader::ListSize(uint8_t* element_type) {
  const uint8_t head = in_.Byte();
  *element_type = head & 15;
  return head >> 4 == 15 ? in_.Number(std::ssize(in_.rest())) : head >> 4;
}

void ThriftReader::SkipElement(uint8_t type, int depth) {
  // A field's header holds its Boolean, but an element needs a byte.
  const bool is_boolean = type == ThriftField::kTrue || type == ThriftField::kFalse;
  SkipValue(is_boolean ? uint8_t{ThriftField::kByte} : type, depth);
}

void ThriftReader::SkipValue(uint8_t type, int depth) {
  switch (depth < kMaxThriftDepth ? type : uint8_t{ThriftField::kStop}) {
    case ThriftField::kTrue:
    case ThriftField::kFalse:
      break;
    case ThriftField::kByte:
      in_.Byte();
      break;
    case ThriftField::kInt16:
    case ThriftField::kInt32:
    case ThriftField::kInt64:
      in_.Varint();
      break;
    case ThriftField::kDouble:
      in_.Take(8);
      break;
    case ThriftField::kUuid:
      in_.Take(16);
      break;
    case ThriftField::kBinary:
      in_.Take(in_.Varint());
      break;
    case ThriftField::kList:
    case ThriftField::kSet: {
      uint8_t element = 0;
      for (int64_t n = ListSize(&element); n > 0 && ok(); --n) SkipElement(element, depth + 1);
      break;
    }
    case ThriftField::kMap: {
      int64_t n = in_.Number(std::ssize(in_.rest()));
      for (const uint8_t types = n > 0 ? in_.Byte() : 0; n > 0 && ok(); --n) {
        SkipElement(types >> 4, depth + 1);
        SkipElement(types & 15, depth + 1);
      }
      break;
    }
    case ThriftField::kStruct:
      for (ThriftField field; Next(&field);) SkipValue(field.type, depth + 1);
      break;
    default:
      in_.Fail();
  }
}

void ThriftWriter::Int(int step, ThriftField::Type type, int64_t value) {
  Field(step, type);
  PutVarint(value * 2, &bytes_);
}

void ThriftWriter::Binary(int step, std::string_view value) {
  Field(step, ThriftField::kBinary);
  PutVarint(value.size(), &bytes_);
  Raw(value);
}

void ThriftWriter::List(int step, ThriftField::Type element_type, int64_t size) {
  Field(step, ThriftField::kList);
  Raw(static_cast<char>(0xF0 | element_type));
  PutVarint(size, &bytes_);
}

}  // namespace hayfork::pq
