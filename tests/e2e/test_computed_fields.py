"""Indexes on lower(x) and ip(x), through each front door."""

import shutil
from pathlib import Path

import pytest
from erasing import PERSON, erase, holders
from parquet_data import parquet

FIXTURE = Path(__file__).resolve().parents[1] / "fixtures/pack-format-1-computed"
ROWS = 20_000


@pytest.fixture
def users(hayfork):
    ids = [i * 7919 % ROWS for i in range(ROWS)]
    columns = {
        "id": ids,
        "email": [f"User{i:05}@Example.org" for i in ids],
        "host": [f"10.{i // 256}.{i % 256}.1" for i in ids],
    }
    hayfork.write("users/0.parquet", parquet(columns))


def check_lookups(session, table):
    session.ask("SET force_indexes = true")
    for where, ids in [
        ("lower(email) = 'user00007@example.org'", [7]),
        ("email ILIKE 'USER00008@example.org'", [8]),
        ("ip_in(host, '10.1.4.0/23')", [260, 261]),
    ]:
        answer = session.ask(f"SELECT id FROM {table} WHERE {where} ORDER BY id")
        assert (answer.rows, answer.rows_read) == ([(i,) for i in ids], len(ids)), where


def test_the_command_line_names_functions(hayfork, users):
    fields = ["--hash=lower(email)", "--sorted=ip(host),id", "--hash=id, LOWER(email)"]
    hayfork.index("add", "users", *fields)
    assert {name: row["columns"] for name, row in hayfork.indexes("users").items()} == {
        "lower_email_hash": "lower(email)",
        "ip_host_id_sorted": "ip(host), id",
        "id_lower_email_hash": "id, lower(email)",
    }
    hayfork.write("users/1.parquet", parquet({"id": [-1]}))
    hayfork.index("update", "users")
    hayfork.index("verify", "users")
    check_lookups(hayfork.session(), "'users/'")
    error = hayfork.index("add", "users", "--hash=substr(email, 1, 2)", status=1)
    assert '"substr(email, 1, 2)"' in error and "lower(x) or ip(x)" in error


def test_a_pod_indexes_functions(hayfork, users):
    indexes = {"lower(email)": "unique", "(ip(host), id)": "sorted"}
    check_lookups(hayfork.session(hayfork.pod("users/", indexes=indexes)), "t")


def test_a_column_table_keeps_them_and_orders_by_them(hayfork, users):
    hayfork.sql("--db=db", "CREATE TABLE t WITH (STORE = COLUMN) AS FROM 'users/'")
    hayfork.sql("--db=db", "CREATE UNIQUE INDEX ON t (lower(email))")
    hayfork.sql("--db=db", "CREATE INDEX ON t USING sorted (ip(host))")
    again = "INSERT INTO t VALUES (-1, 'USER00007@example.org', NULL)"
    assert "is already in the table" in hayfork.error("--db=db", again)
    session = hayfork.session("--db=db")
    check_lookups(session, "t")
    answer = session.ask("SELECT id FROM t ORDER BY ip(host) DESC LIMIT 2")
    assert answer.rows == [(ROWS - 1,), (ROWS - 2,)]
    assert answer.rows_read < 100


def test_guests_may_call_the_functions(hayfork):
    query = "SELECT ip('::1') < ip('1.2.3.4'), ip_in('1.2.3.4', '1.0.0.0/8')"
    assert hayfork.serve_orders().rows(query) == [(True, True)]


def test_erasure_leaves_no_computed_key(hayfork):
    columns = {"email": ["ann@example.com", PERSON.upper()]}
    hayfork.write("users/0.parquet", parquet(columns, compression="none"))
    hayfork.index("add", "users", "--min-max=lower(email)", "--sorted=lower(email)")
    assert holders(hayfork.folder)
    erase(hayfork, "users", f"lower(email) = '{PERSON}'")
    assert holders(hayfork.folder) == set()
    assert hayfork.ask("FROM 'users/' WHERE lower(email) > ''").rows == [("ann@example.com",)]


# The fixture is never made again. If this fails, a change has broken the indexes that users have.
def test_the_stored_fixture_is_read(hayfork):
    shutil.copytree(FIXTURE, hayfork.folder, dirs_exist_ok=True)
    assert "indexed 0 files" in hayfork.index("update", "users")
    hayfork.index("verify", "users")
    session = hayfork.session()
    session.ask("SET force_indexes = true")
    for where, index in [
        ("lower(email) = 'ⱥnn@x.org'", "lower_email_hash"),
        ("ip_in(host, '10.0.0.0/8')", "ip_host_sorted"),
    ]:
        answer = session.ask(f"SELECT id FROM 'users' WHERE {where}")
        assert (answer.rows, answer.indexes, answer.rows_read) == ([(1,)], [index], 1)
