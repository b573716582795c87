"""Prints src/core/predicate/fold_table.h, from what the installed DuckDB treats as alike.

With --check, fails instead if the committed tables part two characters that DuckDB joins, or lower
one otherwise than it does.
"""

import re
import sys
from pathlib import Path

import duckdb

TABLE = Path(__file__).parent.parent / "src/core/predicate/fold_table.h"

HEADER = """\
// Written by scripts/fold_table.py. Indexes hold folded text: a change here alters their format.

#pragma once

#include <cstdint>

namespace hayfork::internal {

/// Every `step`th code point from `first` to `last` folds to itself plus `shift`.
struct FoldRun {
  int32_t first;
  int32_t last;
  int32_t step;
  int32_t shift;
};

// clang-format off"""

FOOTER = """\
// clang-format on

}  // namespace hayfork::internal"""


def connect() -> duckdb.DuckDBPyConnection:
    """Returns a database whose table `chars` has every character."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute(
        "CREATE TABLE chars AS SELECT i, chr(i::INT) AS c FROM range(1, 1114112) t(i)"
        " WHERE i NOT BETWEEN 55296 AND 57343"
    )
    return db


def lower_map(db: duckdb.DuckDBPyConnection) -> dict[int, int]:
    query = "SELECT i, unicode(lower(c)) FROM chars WHERE lower(c) <> c ORDER BY i"
    return dict(db.sql(query).fetchall())


def alike_pairs(db: duckdb.DuckDBPyConnection) -> list[tuple[int, int]]:
    """Code points that lower(), upper() or a case-blind regular expression take for each other."""
    pairs = db.sql(
        "SELECT i, unicode(lower(c)) FROM chars WHERE lower(c) <> c UNION ALL"
        " SELECT i, unicode(upper(c)) FROM chars WHERE upper(c) <> c"
    ).fetchall()
    cased = "".join(sorted({chr(point) for pair in pairs for point in pair}))
    letters = rf"(?i)[\p{{Lu}}\p{{Ll}}\p{{Lt}}{cased}]"
    db.execute(
        "CREATE TABLE letters AS SELECT * FROM chars WHERE regexp_matches(c, ?)",
        [letters],
    )
    pairs += db.sql(
        "SELECT i, unicode(unnest(regexp_extract_all(every, '(?i)' || c)))"
        " FROM letters, (SELECT string_agg(c, '') AS every FROM letters)"
    ).fetchall()
    return [(a, b) for a, b in pairs if a != b]


def fold_map(pairs: list[tuple[int, int]]) -> dict[int, int]:
    """Sends each code point to the least of its class that is not an ASCII capital.

    So folding never lengthens UTF-8, and ASCII folds to lower case.
    """
    classes: dict[int, set[int]] = {}
    for a, b in pairs:
        joined = classes.get(a, {a}) | classes.get(b, {b})
        classes.update(dict.fromkeys(joined, joined))
    capitals = set(range(ord("A"), ord("Z") + 1))
    folds = {point: min(alike - capitals) for point, alike in classes.items()}
    return {point: to for point, to in sorted(folds.items()) if point != to}


def print_table(name: str, folds: dict[int, int]) -> None:
    runs: list[tuple[int, int, int, int]] = []
    for point, to in folds.items():
        if runs:
            first, last, step, shift = runs[-1]
            if shift == to - point and point - last in ((1, 2) if first == last else (step,)):
                runs[-1] = (first, point, point - last, shift)
                continue
        runs.append((point, point, 1, to - point))
    cells = [f"{{0x{a:X}, 0x{b:X}, {step}, {shift}}}," for a, b, step, shift in runs]
    print(f"inline constexpr FoldRun {name}[] = {{")
    for i in range(0, len(cells), 3):
        print("    " + " ".join(cells[i : i + 3]))
    print("};")


def read_table(name: str) -> dict[int, int]:
    text = TABLE.read_text().split(name)[1].split("};")[0]
    runs = re.findall(r"\{0x(\w+), 0x(\w+), (\d), (-?\d+)\}", text)
    return {
        point: point + int(shift)
        for first, last, step, shift in runs
        for point in range(int(first, 16), int(last, 16) + 1, int(step))
    }


def check_tables(db: duckdb.DuckDBPyConnection) -> None:
    if read_table("kLowerRuns") != lower_map(db):
        sys.exit(f"{TABLE.name}: DuckDB's lower() differs from kLowerRuns")
    folds = read_table("kFoldRuns")
    for a, b in alike_pairs(db):
        if folds.get(a, a) != folds.get(b, b):
            sys.exit(f"{TABLE.name}: DuckDB takes U+{a:04X} for U+{b:04X}, but they fold apart")


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        check_tables(connect())
    else:
        chars = connect()
        print(HEADER)
        print_table("kFoldRuns", fold_map(alike_pairs(chars)))
        print_table("kLowerRuns", lower_map(chars))
        print(FOOTER)
