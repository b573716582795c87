#include "stores/row/row_key.h"

#include <algorithm>

namespace hayfork::rowstore {
namespace {

constexpr std::string_view kEscapedZero{"\0\xFF", 2};
constexpr std::string_view kEndOfBytes{"\0\x01", 2};

}  // namespace

KeyCodec::KeyCodec(const TableDefinition& table) : columns_(table.primary_key) {
  for (const KeyType& type : table.indexes.front()->key_types) {
    widths_.push_back(type.form == KeyType::kBytes ? 0 : type.is_word() ? 8 : 16);
  }
}

void KeyCodec::AppendPart(size_t place, std::string_view value, std::string* key) const {
  key->push_back(kFirstPart.front());
  if (widths_[place] != 0) {
    key->append(value);
    return;
  }
  for (size_t zero = value.find('\0'); zero != std::string_view::npos; zero = value.find('\0')) {
    key->append(value.substr(0, zero)).append(kEscapedZero);
    value.remove_prefix(zero + 1);
  }
  key->append(value).append(kEndOfBytes);
}

void KeyCodec::Encode(RowRef row, std::string* key) const {
  key->clear();
  KeyBuffer buffer;
  for (size_t place = 0; place < columns_.size(); ++place) {
    const ColumnView& column = row.fragment->column(columns_[place]);
    if (column.IsNull(row.offset)) {
      key->append(kNullPart);
    } else {
      AppendPart(place, column.KeyAt(row.offset, buffer), key);
    }
  }
}

std::string_view KeyCodec::Prefix(std::string_view key, size_t count) const {
  size_t end = 0;
  for (size_t place = 0; place < count && end < key.size(); ++place) {
    if (key[end++] != kFirstPart.front()) continue;
    end = widths_[place] != 0
              ? end + widths_[place]
              : std::min(key.find(kEndOfBytes, end), key.size()) + kEndOfBytes.size();
  }
  return key.substr(0, end);
}

}  // namespace hayfork::rowstore
