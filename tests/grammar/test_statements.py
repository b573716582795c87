"""Runs generated conditions in SELECT, UPDATE and DELETE on every store, and compares the outcome
with that of DuckDB's Python package without its optimizer. So a fault in the embedded DuckDB shows
as well as one in Hayfork."""

import pytest
from conditions import draw_condition
from random_table import RandomTable, seeds

import hayfork

STATEMENTS_FOR_EACH_TABLE = 100
QUERIES = [
    *["SELECT n FROM {t} WHERE {where} ORDER BY n"] * 8,
    "SELECT count(*), min(n) FROM {t} WHERE {where}",
    "SELECT n FROM {t} WHERE {where} ORDER BY {column} DESC, n LIMIT 3",
    "SELECT n FROM {t} WHERE {where} ORDER BY {key}, n LIMIT 3",
    "SELECT n FROM {t} WHERE {where} ORDER BY lower(text_a) DESC, ip(text_b), n LIMIT 3",
    "SELECT n, {where} FROM {t} ORDER BY n",
    "WITH w AS (FROM {t} WHERE {where}) SELECT n FROM w UNION ALL SELECT n + 100 FROM w ORDER BY 1",
    "SELECT k.n, w.n FROM k LEFT JOIN (FROM {t} WHERE {where}) w USING ({column}) ORDER BY ALL",
    "SELECT n FROM (FROM {t} ORDER BY n LIMIT 20) t WHERE {where} ORDER BY n",
]


def add_indexes(db, table, name):
    """Gives most fields a few indexes, also on functions of text, and some pairs of columns one."""
    choice, chance = table.random.choice, table.random.random

    def spell(field):
        sql = field.sql + "[]" * (field in table.lists)
        return [sql, f"lower({sql})", f"ip({sql})"] if field.type.family == "text" else [sql]

    wanted = [(choice(["hash", "sorted"]), ", ".join(field.sql for field in table.key))]
    pair = table.random.sample(table.columns, 2)
    wanted += [(choice(["hash", "sorted"]), ", ".join(choice(spell(field)) for field in pair))]
    for field in table.fields + table.lists:
        for place, sql in enumerate(spell(field)):
            kinds = [choice(["min_max", "min_max", "sorted"]), choice(["hash", "bloom_filter"])]
            kinds += ["bloom_ngram_filter"] * (field.type.family == "text" and place < 2)
            wanted += [(kind, sql) for kind in kinds if chance() < (0.5 if place else 0.7)]
    actions = (f"ADD INDEX i{i} USING {kind} ON ({sql})" for i, (kind, sql) in enumerate(wanted))
    db.sql(f"ALTER TABLE {name} {', '.join(actions)}")


def load(db, table, store, folder):
    """Makes the table in the store, and returns what stands for it after FROM."""
    db.sql(table.set_zone)
    db.sql("SET force_indexes = true")
    db.sql(f"SET fragment_rows = {table.random.randint(1, 3)}")
    db.sql(f"CREATE TABLE k ({table.definition})")
    db.sql(table.fill_k)
    if store == "files":
        copy = "COPY (SELECT *, n // 8 AS p FROM t) TO '{}' (FORMAT parquet, PARTITION_BY p)"
        table.reference.execute(copy.format(folder))
        add_indexes(db, table, f"'{folder}'")
        return f"'{folder}' t"
    if store == "ROW":
        first = table.random.choice(table.columns[:8]).sql
        keys = f"PRIMARY KEY ({first}, n), INDEX f LOCAL USING bloom_filter ON ({first})"
        db.sql(f"CREATE TABLE t ({table.definition}, {keys}) WITH (STORE = ROW)")
    else:
        db.sql(f"CREATE TABLE t ({table.definition}) WITH (STORE = {store})")
        add_indexes(db, table, "t")
    db.sql(table.fill_t)
    if store != "MEMORY":
        db.sql("ALTER TABLE t COMPACT")
    return "t"


@pytest.mark.filterwarnings("ignore:.*unhex")
@pytest.mark.parametrize("seed", seeds(6))
@pytest.mark.parametrize("store", ["MEMORY", "COLUMN", "ROW", "files"])
def test_statements_agree_with_duckdb(store, seed, tmp_path):
    table = RandomTable(f"{store} {seed}", for_parquet=store == "files")
    choice, reference = table.random.choice, table.reference
    answered = pruned = 0
    with hayfork.connect() as db:
        source = load(db, table, store, tmp_path / "t")
        for _ in range(STATEMENTS_FOR_EACH_TABLE):
            condition = draw_condition(table)
            if table.matching(condition) is None:
                continue
            where, parameters = condition.sql, condition.parameters
            print(table.zone, table.definition, condition)
            answered += 1
            if store == "files" or "COLUMNS" in where or table.random.random() < 0.75:
                query = choice(QUERIES[:8] if "COLUMNS" in where else QUERIES)
                slots = {"where": where, "column": choice(table.columns).sql}
                slots["key"] = ", ".join(field.sql for field in table.key)
                result = db.sql(query.format(t=source, **slots), parameters)
                expected = reference.execute(query.format(t="t", **slots), parameters).fetchall()
                assert result.fetchall() == expected, query.format(t=source, **slots)
                pruned += any(scan["rows_read"] < scan["rows"] for scan in result.stats["scans"])
                continue
            change = "UPDATE t SET updates = updates + 1, flag_a = NOT flag_a WHERE {}"
            write = choice([change, "DELETE FROM t WHERE n % 3 > 0 AND {}"]).format(where)
            (changed,) = reference.execute(write, parameters).fetchone()
            assert db.sql(write, parameters).rows_changed == changed, write
            if write.startswith("DELETE") and changed > 0:
                refill = table.insert("t", changed)
                reference.execute(refill)
                db.sql(refill)
            state = "SELECT n, updates, flag_a FROM t ORDER BY n"
            assert db.sql(state).fetchall() == reference.execute(state).fetchall(), write
    assert answered > STATEMENTS_FOR_EACH_TABLE / 2
    # A row table has no index but its key.
    assert store == "ROW" or pruned > answered / 20
