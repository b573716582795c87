#include "core/predicate/key.h"

namespace hayfork {

std::optional<Key> CountKey(Int128 count, const KeyType& type) {
  const auto low = static_cast<uint64_t>(count);
  const auto high = static_cast<uint64_t>(count >> 64);
  switch (type.form) {
    case KeyType::kWord:
      if (count != static_cast<int64_t>(low)) return std::nullopt;
      return WordKey(low ^ kSignBit);
    case KeyType::kUnsignedWord:
      if (high != 0) return std::nullopt;
      return WordKey(low);
    case KeyType::kWide:
      return WideKey(high ^ kSignBit, low);
    case KeyType::kUnsignedWide:
      if (count < 0) return std::nullopt;
      return WideKey(high, low);
    case KeyType::kBytes:
      break;
  }
  return std::nullopt;
}

std::optional<Key> KeyAfterPrefix(std::string_view prefix) {
  const size_t last = prefix.find_last_not_of('\xFF');
  if (last == std::string_view::npos) return std::nullopt;
  Key key(prefix.substr(0, last + 1));
  key.back() = static_cast<char>(static_cast<uint8_t>(key.back()) + 1);
  return key;
}

}  // namespace hayfork
