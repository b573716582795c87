#include "core/storage/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>
#include <set>
#include <span>

#include "core/base/error.h"
#include "core/storage/index_place.h"

namespace hayfork {
namespace {

bool IsAscii(std::string_view character) {
  return character.size() == 1 && (character[0] & 0x80) == 0;
}

/// Removes the first UTF-8 character and returns it. Its bytes sort as its code point does.
std::string_view TakeCharacter(std::string_view& text) {
  size_t bytes = 1;
  while (bytes < text.size() && (text[bytes] & 0xC0) == 0x80) ++bytes;
  const std::string_view character = text.substr(0, bytes);
  text.remove_prefix(character.size());
  return character;
}

/// Rewrites `text` with one byte for each character, which is all that fnmatch handles reliably: in
/// a UTF-8 locale, glibc's lets `??` match `é`, and finds nothing in ranges above U+00FF.
///
/// ASCII stays as it is. The sorted characters in `alphabet` take the odd bytes above it, and all
/// others the even bytes between those, so equality and order against `alphabet` are preserved.
std::string OneByteEach(std::string_view text, std::span<const std::string> alphabet) {
  std::string bytes;
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    const auto [first, last] = std::equal_range(alphabet.begin(), alphabet.end(), character);
    const auto code = 0x80 + 2 * (first - alphabet.begin()) + (last - first);
    bytes += IsAscii(character) ? character.front() : static_cast<char>(code);
  }
  return bytes;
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
  constexpr size_t kMostSegments = 63;
  constexpr size_t kMostCharacters = 63;
  Glob glob;
  glob.takes_bookkeeping_ = bookkeeping;
  for (size_t start = 0; start <= pattern.size();) {
    const size_t end = std::min(pattern.find('/', start), pattern.size());
    Segment& segment = glob.segments_.emplace_back();
    segment.text = pattern.substr(start, end - start);
    start = end + 1;
    if (!HasWildcard(segment.text)) continue;
    std::set<std::string> alphabet;
    for (std::string_view rest = segment.text; !rest.empty();) {
      if (const auto next = TakeCharacter(rest); !IsAscii(next)) alphabet.emplace(next);
    }
    if (alphabet.size() > kMostCharacters) {
      return Invalid("the pattern \"{}\" has more than {} different characters outside ASCII",
                     segment.text, kMostCharacters);
    }
    segment.alphabet.assign(alphabet.begin(), alphabet.end());
    segment.pattern = OneByteEach(segment.text, segment.alphabet);
  }
  if (glob.segments_.size() <= kMostSegments) return glob;
  return Invalid("the pattern \"{}\" has more than {} folders", pattern, kMostSegments);
}

bool Glob::Segment::Matches(std::string_view name) const {
  if (text == name) return true;
  if (pattern.empty()) return false;
  // Most patterns are like `*.parquet`, and a listing may test a million names.
  const std::string_view rest = std::string_view(text).substr(1);
  if (text.starts_with('*') && !HasWildcard(rest)) return name.ends_with(rest);
  const std::string bytes = OneByteEach(name, alphabet);
  // The host program's locale must not decide which files are in a table.
  static auto* const plain = newlocale(LC_ALL_MASK, "C", nullptr);
  auto* const previous = uselocale(plain);
  const bool matches = fnmatch(pattern.c_str(), bytes.c_str(), FNM_NOESCAPE) == 0;
  uselocale(previous);
  return matches;
}

Glob::States Glob::WithEmptyMatches(States states) const {
  for (size_t i = 0; i + 1 < segments_.size(); ++i) {
    if ((states >> i & 1) != 0 && segments_[i].text == "**") states |= States{2} << i;
  }
  return states;
}

Glob::States Glob::Step(States states, std::string_view name, FileInfo::Type type) const {
  const bool bookkeeping = !takes_bookkeeping_ && IsBookkeeping(name, type);
  States next = 0;
  for (size_t i = 0; i < segments_.size(); ++i) {
    const std::string_view text = segments_[i].text;
    if ((states >> i & 1) == 0) continue;
    if (bookkeeping && !text.starts_with('.') && !text.starts_with('_')) continue;
    const bool last = i + 1 == segments_.size();
    if (type == FileInfo::kFolder && text == "**") {
      next |= States{1} << i;
    } else if (last == (type == FileInfo::kFile) && (text == "**" || segments_[i].Matches(name))) {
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
