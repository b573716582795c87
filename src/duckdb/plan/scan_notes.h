// Notes what EXPLAIN and `advise` need to know about a scan (ScanNotes), and a run does not.

#pragma once

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Gives each scan its notes, if `plan` is that of an EXPLAIN. Call this before the conditions are
/// passed to the scans, which adds the joins.
void StartNotes(duckdb::ClientContext& context, Step& plan);

/// Returns the note for a scan's condition that holds the marker of a join. Its columns must be
/// numbered as in the table of `source`.
JoinNote NoteJoin(duckdb::ClientContext& context, const Source& source,
                  const duckdb::Expression& condition);

}  // namespace hayfork::planning
