// Finds entries in a `sorted` section.

#pragma once

#include "core/index/pack/format/section.h"
#include "core/index/tuple_ranges.h"

namespace hayfork::packs {

/// Makes a query for the rows in `ranges`. It counts them in the head and the directories first, so
/// it reads no entries in order to decline a wide range.
SectionQuery MakeEntryQuery(TupleRanges ranges);

/// Makes a walk that reads one block at first, and more at a time as it goes on.
SectionWalk MakeEntryWalk(const TupleRange& range, bool backwards);

}  // namespace hayfork::packs
