"""Breaks the translator and the pruner in small ways, and counts the breaks that the tests catch.

Each mutant replaces one expression. All are compiled into one build, where HAYFORK_MUTANT chooses
the one in force. The script edits the sources, builds, and restores them before it runs a test.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ["cmake", "--build", "build", "--target", "hayfork_python", "hayfork_translator_probe"]
TESTS = [sys.executable, "-m", "pytest", "-q", "-x", "tests/grammar"]
SWITCH = """
#ifndef HAYFORK_MUTANT_SWITCH
#define HAYFORK_MUTANT_SWITCH
#include <cstdlib>
static const int kMutant =
    std::getenv("HAYFORK_MUTANT") ? std::atoi(std::getenv("HAYFORK_MUTANT")) : 0;
#endif
"""


@dataclass(frozen=True)
class Mutant:
    fault: str
    file: str
    right: str  # An expression that occurs once in the file.
    wrong: str


FILTERS = "duckdb/filters.cc"
TIMES = "duckdb/time_functions.cc"
PREDICATE = "core/predicate/predicate.cc"
IMPLIED = "core/predicate/implied_conditions.cc"
WRAPPED = "duckdb/plan/wrapped_conditions.cc"
PRUNER = "core/index/pruner.cc"
# fmt: off
MUTANTS = [
    Mutant("a list joins the keys of several fields", PREDICATE,
           "joined[i].condition.field == next.condition.field", "true"),
    Mutant("a constant on the left is not mirrored", FILTERS,
           "Compare(right, Mirror(comparison), left)", "Compare(right, comparison, left)"),
    Mutant("BETWEEN leaves out its lower end", FILTERS,
           "end(Comparison::kGreaterEqual, 1)", "end(Comparison::kGreater, 1)"),
    Mutant("IS DISTINCT FROM drops NULL", FILTERS,
           "Predicate::Not(std::move(is_null))", "Predicate::True()"),
    Mutant("list_has_any needs every element", FILTERS,
           "Predicate::Or(std::move(each))", "Predicate::And(std::move(each))"),
    Mutant("a list that lacks an element is taken to have another", FILTERS,
           "OneSided(HasElement(elements, value))", "HasElement(elements, value)"),
    Mutant("a prefix ignores a change of case", FILTERS, "prefix && plain", "prefix"),
    Mutant("ILIKE tells cases apart", FILTERS, "ilike || !plain", "!plain"),
    Mutant("upper(x) = c tells cases apart", "duckdb/comparisons.cc",
           "Predicate::Contains(operand.field, std::move(constant->key), true)",
           "Predicate::Contains(operand.field, std::move(constant->key), false)"),
    Mutant("a cast ignores the time zone", "duckdb/comparisons.cc",
           "IsZoned(column) != IsZoned(target)", "false"),
    Mutant("a cast to a coarser number is exact", "core/predicate/cast_window.cc",
           "digits * unit + unit / 2", "digits * unit"),
    Mutant("LIKE's _ is a plain character", "core/predicate/text_pattern.cc",
           "pattern[i] == '%' || pattern[i] == '_'", "pattern[i] == '%'"),
    Mutant("a regular expression's option i is lost", "core/predicate/text_pattern.cc",
           "ignore_case || reading->ignores_case", "reading->ignores_case"),
    Mutant("a month has at least 31 days", TIMES, "sign * 28 * kDay", "sign * 31 * kDay"),
    Mutant("date_trunc ignores a change of the clocks", TIMES,
           "function.is_in_local_time && IsZoned(column)", "false"),
    Mutant("a year has 365 days", TIMES, "-366 * kDay - slack", "-365 * kDay - slack"),
    Mutant("an offset of months cancels out", TIMES, "offset.least_shift", "offset.most_shift"),
    Mutant("strftime writes UTC", TIMES, "kMicrosecond * first->max_micros", "0"),
    Mutant("lower(x) = c tells the cases of x apart", IMPLIED,
           "Predicate::Contains(argument, key, true)", "Predicate::Contains(argument, key, false)"),
    Mutant("a prefix of x is one of lower(x)", IMPLIED,
           "LowerCase(condition.lower->key)", "condition.lower->key"),
    Mutant("a position is never 0", FILTERS, "Holds(0, comparison, *position)", "false"),
    Mutant("a WHEN that is NULL takes no later branch", WRAPPED,
           "WhereNull(when)", "Predicate::False()"),
    Mutant("NULL in a row is not above the other values", WRAPPED,
           "Predicate::Or({std::move(compared), WhereNull(part)})", "compared"),
    Mutant("NOT leaves AND and OR as they are", PREDICATE,
           "(predicate.kind == Predicate::kAnd) != negated", "predicate.kind == Predicate::kAnd"),
    Mutant("NOT takes the true side of an estimate", PREDICATE, "negated ? 1 : 0", "0"),
    Mutant("a negated range leaves out its open end", PREDICATE,
           "end->inclusive ? Comparison::kLess : Comparison::kLessEqual", "Comparison::kLess"),
    Mutant("a join's keys are not rescaled", "duckdb/listed_keys.cc",
           "given.scale == own.scale", "true"),
    Mutant("an OR passes over a side that no index serves", PRUNER,
           "Select(alternative)", "[&]() -> arrow::Result<std::optional<RowSet>> {"
           "return Select(alternative)->value_or(RowSet()); }()"),
    Mutant("one side of an OR lends its conditions to the next", PRUNER,
           "holding_.resize(inherited)", "void()"),
    Mutant("an OR is pruned as an AND", PRUNER,
           "SelectAny(term.children)", "SelectAll(term.children)"),
    Mutant("a predicate that no index serves keeps no row", PRUNER,
           "RowSet({0, row_count})", "RowSet()"),
]
# fmt: on


def build_mutants() -> None:
    originals = {path: path.read_text() for path in {ROOT / "src" / each.file for each in MUTANTS}}
    mutated = dict(originals)
    for number, mutant in enumerate(MUTANTS, 1):
        path = ROOT / "src" / mutant.file
        if mutated[path].count(mutant.right) != 1:
            sys.exit(f"{mutant.file} must hold `{mutant.right}` once; update scripts/mutants.py")
        either = f"(kMutant == {number} ? ({mutant.wrong}) : ({mutant.right}))"
        mutated[path] = mutated[path].replace(mutant.right, either)
    try:
        for path, code in mutated.items():
            path.write_text(SWITCH + code)
        subprocess.run(BUILD, cwd=ROOT, check=True)
    finally:
        for path, code in originals.items():
            path.write_text(code)


def tests_pass(number: int) -> bool:
    environment = os.environ | {"HAYFORK_MUTANT": str(number)}
    return subprocess.run(TESTS, cwd=ROOT, env=environment, capture_output=True).returncode == 0


def main() -> None:
    """Runs the mutants whose numbers are given, or else all."""
    build_mutants()
    if not tests_pass(0):
        sys.exit("The tests fail without a mutant.")
    numbers = [int(word) for word in sys.argv[1:]] or list(range(1, len(MUTANTS) + 1))
    missed = 0
    for number in numbers:
        survived = tests_pass(number)
        missed += survived
        outcome = "MISSED" if survived else "caught"
        print(f"{number:2} {outcome}: {MUTANTS[number - 1].fault}", flush=True)
    print(f"The tests caught {len(numbers) - missed} of {len(numbers)} mutants.")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
