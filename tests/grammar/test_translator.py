"""Checks the translator by itself: each row that DuckDB's expression keeps, the Predicate keeps."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from conditions import draw_condition
from random_table import RandomTable, seeds

ROOT = Path(__file__).resolve().parents[2]
CONDITIONS_FOR_EACH_TABLE = 150


@pytest.fixture
def ask():
    """Sends one request to tests/grammar/translator_probe.cc, and returns its reply."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([ROOT / "build/bin/hayfork_translator_probe"], **pipes) as probe:

        def ask(**request):
            print(json.dumps(request), file=probe.stdin, flush=True)
            reply = json.loads(probe.stdout.readline())
            assert "error" not in reply, (request, reply)
            return reply

        yield ask


@pytest.mark.parametrize("seed", seeds(30))
def test_the_predicate_keeps_every_row_that_the_condition_does(ask, seed):
    table = RandomTable(seed)
    ask(run=table.set_zone)
    for name, fill in [("t", table.fill_t), ("k", table.fill_k)]:
        ask(run=f"CREATE TABLE {name} ({table.definition})")
        ask(run=fill)
    narrowed = 0
    for _ in range(CONDITIONS_FOR_EACH_TABLE):
        condition = draw_condition(table, with_parameters=False)
        matching = table.matching(condition)
        if matching is None:
            continue
        kept = ask(where=condition.sql, zone=table.zone)["kept"]
        assert set(matching) <= set(kept), (table.zone, table.definition, condition.sql)
        narrowed += bool(matching) and len(kept) < 32
    # A translator that kept every row would pass the check above.
    assert narrowed > CONDITIONS_FOR_EACH_TABLE / 8


def test_the_grammar_has_every_function_that_the_translator_names():
    sources = ["filters.cc", "field_finder.cc", "time_functions.cc"]
    code = "".join((ROOT / "src/duckdb" / name).read_text() for name in sources)
    names = set(re.findall(r'"([^"\s]+)"', re.sub(r"(#include|//).*", "", code)))
    # These are how DuckDB's plans spell `s.x`, `m['k']`, `l[1]` and a comparison of intervals.
    names -= {"struct_extract", "map_extract_value", "array_extract", "normalized_interval"}
    assert len(names) > 40
    table = RandomTable(0)
    drawn = " ".join(draw_condition(table).sql for _ in range(5000))
    assert {name for name in names if name not in drawn} == set()
