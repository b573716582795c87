#include "server/flight/messages.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/base/error.h"

namespace hayfork {
namespace {

constexpr std::string_view kTypePrefix = "type.googleapis.com/";
constexpr std::string_view kPackage = "arrow.flight.protocol.sql.";
constexpr uint32_t kAnyTypeUrl = 1;
constexpr uint32_t kAnyValue = 2;

arrow::Status Malformed() { return Invalid("the Flight SQL message is malformed"); }

}  // namespace

arrow::Result<Message> Message::Read(std::string_view bytes) try {
  Message message;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    const uint32_t field = reader.tag();
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      message.fields_.emplace_back(field, reader.get_uint64());
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view text = reader.get_view();
      message.fields_.emplace_back(field, std::string_view(text.data(), text.size()));
    } else {
      reader.skip();
    }
  }
  return message;
} catch (const protozero::exception&) {
  return Malformed();
}

std::vector<std::string_view> Message::Texts(uint32_t field) const {
  std::vector<std::string_view> texts;
  for (const auto& [number, value] : fields_) {
    const auto* text = std::get_if<std::string_view>(&value);
    if (number == field && text != nullptr) texts.push_back(*text);
  }
  return texts;
}

std::optional<std::string_view> Message::Text(uint32_t field) const {
  const std::vector<std::string_view> texts = Texts(field);
  return texts.empty() ? std::nullopt : std::optional(texts.back());
}

std::optional<uint64_t> Message::Number(uint32_t field) const {
  std::optional<uint64_t> last;
  for (const auto& [number, value] : fields_) {
    if (number == field && std::holds_alternative<uint64_t>(value))
      last = std::get<uint64_t>(value);
  }
  return last;
}

arrow::Result<std::vector<uint64_t>> Message::Numbers(uint32_t field) const try {
  std::vector<uint64_t> numbers;
  for (const auto& [number, value] : fields_) {
    if (number != field) continue;
    if (const auto* packed = std::get_if<std::string_view>(&value)) {
      const char* end = packed->data() + packed->size();
      for (const char* at = packed->data(); at != end;)
        numbers.push_back(protozero::decode_varint(&at, end));
    } else {
      numbers.push_back(std::get<uint64_t>(value));
    }
  }
  return numbers;
} catch (const protozero::exception&) {
  return Malformed();
}

arrow::Result<std::optional<Command>> ReadCommand(std::string_view bytes) {
  // SQL too may start with the tag of an Any's first field, which is a line feed.
  const arrow::Result<Message> any = Message::Read(bytes);
  std::string_view type = any.ok() ? any->Text(kAnyTypeUrl).value_or("") : "";
  if (!type.starts_with(kTypePrefix)) return std::nullopt;
  type.remove_prefix(kTypePrefix.size());
  if (!type.starts_with(kPackage)) return Invalid("the command is not one of Flight SQL's");
  ARROW_ASSIGN_OR_RAISE(Message message, Message::Read(any->Text(kAnyValue).value_or("")));
  return Command{type.substr(kPackage.size()), std::move(message)};
}

std::string WriteMessage(std::initializer_list<MessageField> fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto& [number, value] : fields) {
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      writer.add_bytes(number, text->data(), text->size());
    } else {
      writer.add_uint64(number, std::get<uint64_t>(value));
    }
  }
  return bytes;
}

std::string WriteCommand(std::string_view name, std::initializer_list<MessageField> fields) {
  return WriteMessage({{kAnyTypeUrl, fmt::format("{}{}{}", kTypePrefix, kPackage, name)},
                       {kAnyValue, WriteMessage(fields)}});
}

}  // namespace hayfork
