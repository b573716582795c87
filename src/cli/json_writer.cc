#include <algorithm>

#include <arrow/api.h>
#include <fmt/format.h>

#include "cli/format.h"
#include "core/base/display.h"
#include "core/base/names.h"
#include "engine/internals.h"

namespace hayfork {
namespace {

/// The length of the JSON string that `json` starts with.
size_t StringLength(std::string_view json) {
  size_t at = 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return std::min(at + 1, json.size());
}

/// Adds a value as strict JSON on one line. DuckDB's JSON may hold NaN and infinities, which become
/// strings, and line breaks and trailing commas, which are dropped.
void AddStrict(std::string_view json, std::string& line) {
  constexpr std::string_view kBlanks = " \t\r\n";
  constexpr std::string_view kPunctuation = " \t\r\n[]{}:,";
  while (!json.empty()) {
    const char c = json.front();
    size_t length = 1;
    if (c == '"') {
      length = StringLength(json);
      line += json.substr(0, length);
    } else if (kPunctuation.find(c) == std::string_view::npos) {
      const std::string_view word = json.substr(0, json.find_first_of(kPunctuation));
      const char initial = AsciiLower(word[c == '-' && word.size() > 1 ? 1 : 0]);
      if (initial == 'i') {
        line += c == '-' ? "\"-Infinity\"" : "\"Infinity\"";
      } else {
        line += initial == 'n' && word != "null" ? "\"NaN\"" : word;
      }
      length = word.size();
    } else if (kBlanks.find(c) == std::string_view::npos) {
      if ((c == ']' || c == '}') && line.ends_with(',')) line.pop_back();
      line += c;
    }
    json.remove_prefix(length);
  }
}

std::string JsonKey(std::string_view name) {
  std::string key = "\"";
  for (const char c : name) {
    if (c == '"' || c == '\\') key += '\\';
    key += static_cast<uint8_t>(c) < ' ' ? fmt::format("\\u{:04x}", static_cast<int>(c))
                                         : std::string{c};
  }
  return key + "\":";
}

/// An object for each row, on a line of its own.
class JsonWriter final : public ResultWriter {
 public:
  JsonWriter(WriterContext context, bool in_array)
      : context_(std::move(context)),
        in_array_(in_array),
        on_terminal_(context_.output->is_terminal()) {
    for (const std::string& name : DistinctNames(*context_.schema)) keys_.push_back(JsonKey(name));
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_ASSIGN_OR_RAISE(const auto json, Internals::RenderJson(context_.session, batch));
    const arrow::ArrayVector& arrays = json->columns();
    std::string line;
    for (int64_t row = 0; row < json->num_rows(); ++row) {
      line.clear();
      if (in_array_) line += any_row_ ? ",\n" : "[\n";
      for (size_t i = 0; i < arrays.size(); ++i) {
        const auto& values = static_cast<const arrow::StringArray&>(*arrays[i]);
        line.append(i == 0 ? "{" : ",").append(keys_[i]);
        AddStrict(values.IsNull(row) ? "null" : values.GetView(row), line);
      }
      if (on_terminal_) line = JsonForDisplay(line);
      ARROW_RETURN_NOT_OK(context_.output->Write(line.append(in_array_ ? "}" : "}\n")));
      any_row_ = true;
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override {
    if (!in_array_) return arrow::Status::OK();
    return context_.output->Write(std::string_view(any_row_ ? "\n]\n" : "[]\n"));
  }

 private:
  WriterContext context_;
  const bool in_array_;
  const bool on_terminal_;
  std::vector<std::string> keys_;
  bool any_row_ = false;
};

}  // namespace

MadeWriter MakeJsonWriter(const WriterContext& context) {
  return std::make_unique<JsonWriter>(context, true);
}

MadeWriter MakeJsonLinesWriter(const WriterContext& context) {
  return std::make_unique<JsonWriter>(context, false);
}

}  // namespace hayfork
