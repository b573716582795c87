#include "core/storage/glob.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/storage/index_place.h"

namespace hayfork {
namespace {

/// Removes the first UTF-8 character and returns it. Its bytes sort as its code point does.
std::string_view TakeCharacter(std::string_view& text) {
  size_t bytes = 1;
  while (bytes < text.size() && (text[bytes] & 0xC0) == 0x80) ++bytes;
  const std::string_view character = text.substr(0, bytes);
  text.remove_prefix(character.size());
  return character;
}

/// `set` is what stands between the brackets.
bool InSet(std::string_view set, std::string_view character) {
  const bool negated = set.starts_with('!') || set.starts_with('^');
  if (negated) set.remove_prefix(1);
  while (!set.empty()) {
    const std::string_view low = TakeCharacter(set);
    std::string_view high = low;
    if (set.size() > 1 && set.front() == '-') {
      set.remove_prefix(1);
      high = TakeCharacter(set);
    }
    if (low <= character && character <= high) return !negated;
  }
  return negated;
}

/// Removes the pattern's first element, which is not `*`, and says whether `character` fits it.
bool TakeElement(std::string_view& pattern, std::string_view character) {
  if (pattern.front() == '[') {
    // A bracket that comes first in a set belongs to it, and one never closed is plain text.
    const bool negated = pattern.starts_with("[!") || pattern.starts_with("[^");
    if (const size_t end = pattern.find(']', negated ? 3 : 2); end != std::string_view::npos) {
      const std::string_view set = pattern.substr(1, end - 1);
      pattern.remove_prefix(end + 1);
      return InSet(set, character);
    }
  }
  const std::string_view element = TakeCharacter(pattern);
  return element == "?" || element == character;
}

bool NameMatches(std::string_view pattern, std::string_view name) {
  if (pattern == name) return true;
  if (pattern.starts_with('*') && !HasWildcard(pattern.substr(1))) {
    return name.ends_with(pattern.substr(1));
  }
  // Only the last star ever needs to take more, which keeps this quadratic at worst.
  bool has_star = false;
  std::string_view after_star;
  std::string_view name_at_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      has_star = true;
      after_star = pattern;
      name_at_star = name;
    } else if (pattern.empty() || !TakeElement(pattern, TakeCharacter(name))) {
      if (!has_star) return false;
      TakeCharacter(name_at_star);
      pattern = after_star;
      name = name_at_star;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace

bool IsBookkeeping(std::string_view name, FileInfo::Type type) {
  if (name.starts_with('.')) return true;
  if (type == FileInfo::kFile) {
    return name.starts_with('_') || name.ends_with(".crc") || name.ends_with("_$folder$");
  }
  // A partition's column may start with an underscore: `_day=3`.
  return (name.starts_with('_') && name.find('=') == std::string_view::npos) ||
         name.ends_with(kIndexFolderSuffix);
}

arrow::Result<Glob> Glob::Parse(std::string_view pattern, bool bookkeeping) {
  constexpr size_t kMostParts = 63;
  Glob glob;
  glob.takes_bookkeeping_ = bookkeeping;
  for (size_t start = 0; start <= pattern.size();) {
    const size_t end = std::min(pattern.find('/', start), pattern.size());
    glob.parts_.emplace_back(pattern.substr(start, end - start));
    start = end + 1;
  }
  if (glob.parts_.size() <= kMostParts) return glob;
  return Invalid("the pattern \"{}\" has more than {} folders", pattern, kMostParts);
}

Glob::States Glob::WithEmptyMatches(States states) const {
  for (size_t i = 0; i + 1 < parts_.size(); ++i) {
    if ((states >> i & 1) != 0 && parts_[i] == "**") states |= States{2} << i;
  }
  return states;
}

Glob::States Glob::Step(States states, std::string_view name, FileInfo::Type type) const {
  const bool bookkeeping = !takes_bookkeeping_ && IsBookkeeping(name, type);
  States next = 0;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const std::string_view part = parts_[i];
    if ((states >> i & 1) == 0) continue;
    if (bookkeeping && !part.starts_with('.') && !part.starts_with('_')) continue;
    const bool last = i + 1 == parts_.size();
    if (type == FileInfo::kFolder && part == "**") {
      next |= States{1} << i;
    } else if (last == (type == FileInfo::kFile) && (part == "**" || NameMatches(part, name))) {
      next |= States{2} << i;
    }
  }
  return WithEmptyMatches(next);
}

bool Glob::Matches(std::string_view path, FileInfo::Type type) const {
  States states = WithEmptyMatches(1);
  for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    states = Step(states, path.substr(0, slash), FileInfo::kFolder);
    path.remove_prefix(slash + 1);
  }
  return Step(states, path, type) != 0;
}

}  // namespace hayfork
