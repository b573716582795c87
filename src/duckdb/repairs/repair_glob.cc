#include <optional>
#include <string>

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

/// Removes the first character from UTF-8 `text`, and returns its bytes. These sort as the
/// characters do.
std::string_view TakeCharacter(std::string_view& text) {
  size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(character.size());
  return character;
}

bool TakeByte(std::string_view& text, char byte) {
  const bool found = text.starts_with(byte);
  if (found) text.remove_prefix(1);
  return found;
}

/// Removes one element other than `*` from `pattern`, and returns whether `character` matches it.
/// An element that is cut short matches nothing.
bool TakeMatchingElement(std::string_view& pattern, std::string_view character) {
  if (TakeByte(pattern, '?')) return true;
  if (!TakeByte(pattern, '[')) {
    TakeByte(pattern, '\\');
    return TakeCharacter(pattern) == character;
  }
  const bool negated = TakeByte(pattern, '!');
  bool listed = false;
  while (!pattern.empty()) {
    const std::string_view first = TakeCharacter(pattern);
    const bool is_range = !pattern.starts_with("-]") && TakeByte(pattern, '-');
    const std::string_view last = is_range ? TakeCharacter(pattern) : first;
    listed |= first <= character && character <= last;
    if (TakeByte(pattern, ']')) return listed != negated;
  }
  return false;
}

bool MatchesGlob(std::string_view text, std::string_view pattern) {
  // Where to try again after a mismatch: behind the last `*`, and at the text that it did not take.
  std::optional<std::string_view> after_star;
  std::string_view untaken;
  while (!text.empty()) {
    if (TakeByte(pattern, '*')) {
      after_star = pattern;
      untaken = text;
    } else if (!TakeMatchingElement(pattern, TakeCharacter(text))) {
      if (!after_star) return false;
      TakeCharacter(untaken);
      text = untaken;
      pattern = *after_star;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

void GlobFunction(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  duckdb::BinaryExecutor::Execute<duckdb::string_t, duckdb::string_t, bool>(
      arguments.data[0], arguments.data[1], result,
      [](const duckdb::string_t& text, const duckdb::string_t& pattern) {
        return MatchesGlob({text.GetData(), text.GetSize()},
                           {pattern.GetData(), pattern.GetSize()});
      });
}

}  // namespace

void RepairGlob(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader catalog(database, "hayfork");
  catalog.GetFunction("~~~").functions.ApplyToFunctions(
      [](duckdb::ScalarFunction& function) { function.SetFunctionCallback(GlobFunction); });
}

}  // namespace hayfork
