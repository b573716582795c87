// The field numbers and enumerations are those of parquet.thrift.

#include "core/parquet/schema_elements.h"

#include <vector>

#include "core/parquet/thrift.h"

namespace hayfork::pq {
namespace {

enum ElementField : uint8_t {
  kPhysicalTypeField = 1,
  kRepetitionField = 3,
  kNameField = 4,
  kChildrenField = 5,
  kConvertedTypeField = 6,
  kScaleField = 7,
  kPrecisionField = 8,
  kLogicalTypeField = 10,
};

enum class Annotation : int8_t {
  kNone = -1,
  kText = 0,
  kMap = 1,
  kMapKeyValue = 2,
  kList = 3,
  kEnum = 4,
  kDecimal = 5,
};

constexpr int64_t kOptionalRepetition = 1;
constexpr int64_t kRepeatedRepetition = 2;

/// One schema element. Its fields stay encoded, so those that it does not know survive.
class SchemaElement {
 public:
  explicit SchemaElement(ThriftReader& in) {
    for (ThriftField field; in.Next(&field);) {
      const uint8_t* begin = in.position();
      in.Skip(field);
      fields_[field.id] = {field.type, std::string(AsText({begin, in.position()}))};
    }
  }

  /// The value of an integer field, or -1 if the element lacks it.
  int64_t Number(ElementField id) const {
    const auto found = fields_.find(id);
    if (found == fields_.end()) return -1;
    return ThriftReader(AsBytes(found->second.bytes)).Int({id, found->second.type});
  }

  /// Whether either the converted type or the newer logical type is `annotation`.
  bool Is(Annotation annotation) const {
    if (Number(kConvertedTypeField) == static_cast<int64_t>(annotation)) return true;
    // The logical types of lists, enums and decimals have the same numbers, and that of maps is 2.
    ThriftField member;
    return Logical().Next(&member) &&
           member.id == (annotation == Annotation::kMap ? 2 : static_cast<int64_t>(annotation));
  }

  /// A decimal's kScaleField or kPrecisionField, which its logical type overrides.
  int64_t DecimalParameter(ElementField id) const {
    ThriftReader in = Logical();
    if (ThriftField member; in.Next(&member) && in.Struct(member)) {
      for (ThriftField field; in.Next(&field);) {
        const int64_t value = in.Int(field);
        if (field.id == (id == kScaleField ? 1 : 2)) return value;
      }
    }
    return std::max<int64_t>(Number(id), 0);
  }

  void Annotate(Annotation annotation) {
    for (const int id : {kConvertedTypeField, kScaleField, kPrecisionField, kLogicalTypeField}) {
      fields_.erase(id);
    }
    if (annotation == Annotation::kNone) return;
    Value& value = fields_[kConvertedTypeField] = {ThriftField::kInt32};
    PutVarint(2 * static_cast<uint64_t>(annotation), &value.bytes);
  }

  void Rename(std::string_view name) {
    Value& value = fields_[kNameField] = {ThriftField::kBinary};
    PutVarint(name.size(), &value.bytes);
    value.bytes += name;
  }

  /// Each field's header gives its whole number, rather than the step from the field before.
  void Write(std::string* out) const {
    for (const auto& [id, value] : fields_) {
      out->push_back(static_cast<char>(value.type));
      PutVarint(2 * static_cast<uint64_t>(id) & UINT16_MAX, out);
      out->append(value.bytes);
    }
    out->push_back(ThriftField::kStop);
  }

 private:
  struct Value {
    uint8_t type = ThriftField::kStop;
    std::string bytes;
  };

  ThriftReader Logical() const {
    const auto found = fields_.find(kLogicalTypeField);
    return ThriftReader(found == fields_.end() ? Bytes() : AsBytes(found->second.bytes));
  }

  std::map<int64_t, Value> fields_;
};

/// Whether the first three of `elements` are a map, its repeated entries, and an optional key.
bool StartsMapWithOptionalKeys(std::span<const SchemaElement> elements) {
  return elements.size() >= 3 && elements[0].Number(kChildrenField) == 1 &&
         (elements[0].Is(Annotation::kMap) || elements[0].Is(Annotation::kMapKeyValue)) &&
         elements[1].Number(kRepetitionField) == kRepeatedRepetition &&
         elements[1].Number(kChildrenField) > 0 &&
         elements[2].Number(kRepetitionField) == kOptionalRepetition;
}

}  // namespace

AdaptedElements AdaptElements(std::string_view elements) {
  ThriftReader in(AsBytes(elements));
  std::vector<SchemaElement> list;
  int64_t left = in.Structs({.type = ThriftField::kList});
  AdaptedElements adapted{std::string(AsText({AsBytes(elements).data(), in.position()}))};
  for (; left > 0 && in.ok(); --left) list.emplace_back(in);
  if (!in.ok()) return {std::string(elements)};

  int leaf = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    SchemaElement& element = list[i];
    if (StartsMapWithOptionalKeys(std::span(list).subspan(i))) {
      element.Annotate(Annotation::kList);
      list[i + 1].Annotate(Annotation::kNone);
      if (list[i + 1].Number(kChildrenField) == 2) list[i + 1].Rename(kOptionalKeyEntries);
    } else if (element.Number(kChildrenField) <= 0 && element.Number(kPhysicalTypeField) >= 0) {
      if (element.Is(Annotation::kEnum)) element.Annotate(Annotation::kText);
      if (element.Is(Annotation::kDecimal) &&
          element.DecimalParameter(kPrecisionField) > kMostArrowDigits) {
        adapted.decimal_scales[leaf] = static_cast<int32_t>(element.DecimalParameter(kScaleField));
        element.Annotate(Annotation::kNone);
      }
      ++leaf;
    }
    element.Write(&adapted.bytes);
  }
  return adapted;
}

std::string_view RootName(std::string_view elements) {
  ThriftReader in(AsBytes(elements));
  in.Structs({.type = ThriftField::kList});
  for (ThriftField field; in.Next(&field);) {
    const std::string_view text = in.Binary(field);
    if (field.id == kNameField) return text;
  }
  return {};
}

}  // namespace hayfork::pq
