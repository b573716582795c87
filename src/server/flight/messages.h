// Reads and writes Flight SQL's protobuf messages (Arrow's format/FlightSql.proto). They are few
// and flat, so fields are addressed by number, and each number is named where it is used.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

using MessageField = std::pair<uint32_t, std::variant<uint64_t, std::string_view>>;

/// Holds a message's varint and string fields. It points into the bytes that it was read from.
class Message {
 public:
  static arrow::Result<Message> Read(std::string_view bytes);

  std::optional<std::string_view> Text(uint32_t field) const;
  std::vector<std::string_view> Texts(uint32_t field) const;
  std::optional<uint64_t> Number(uint32_t field) const;
  /// Returns the values of a repeated field, whether or not it is packed.
  arrow::Result<std::vector<uint64_t>> Numbers(uint32_t field) const;

 private:
  std::vector<MessageField> fields_;
};

/// A message that came in a google.protobuf.Any.
struct Command {
  /// The message's type without its package, such as CommandGetTables.
  std::string_view name;
  Message message;
};

/// Reads a google.protobuf.Any. Returns nothing for other bytes, which are then SQL text.
arrow::Result<std::optional<Command>> ReadCommand(std::string_view bytes);

std::string WriteMessage(std::initializer_list<MessageField> fields);
std::string WriteCommand(std::string_view name, std::initializer_list<MessageField> fields);

}  // namespace hayfork
