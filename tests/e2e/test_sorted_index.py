"""A sorted index on files reads only the rows of a range or a page, whatever befalls its packs."""

import pytest
from parquet_data import parquet

ROWS = 30_000
TOP = "SELECT total FROM 'orders/' ORDER BY total DESC LIMIT 20"


@pytest.fixture
def orders(hayfork):
    """Three files, in which `total` takes each value below ROWS once and in no order."""
    for first in range(0, ROWS, 10_000):
        ids = list(range(first, first + 10_000))
        columns = {
            "id": ids,
            "day": [i * 7 % 3000 for i in ids],
            "total": [i * 7919 % ROWS for i in ids],
        }
        hayfork.write(f"orders/{first}.parquet", parquet(columns))
    hayfork.index("add", "orders", "--sorted=total", "--sorted=day,id")
    return hayfork


def test_ranges_and_pages_read_about_the_rows_that_they_return(orders):
    orders.index("verify", "orders")
    session = orders.session()
    answer = session.ask(TOP)
    assert (answer.rows, answer.rows_read) == ([(ROWS - 1 - i,) for i in range(20)], 20)
    count = "SELECT count(*) FROM 'orders/' WHERE total BETWEEN 100 AND {}"
    assert session.ask(count.format(199)).rows_read == 100
    assert session.ask(count.format(20_000)).rows_read == ROWS

    expected = sorted(((i * 7 % 3000, i) for i in range(ROWS)), reverse=True)
    for start in (1, 15_005, ROWS - 7):
        day, id = expected[start - 1]
        answer = session.ask(
            f"SELECT day, id FROM 'orders/' WHERE day < {day} OR (day = {day} AND id < {id}) "
            "ORDER BY day DESC, id DESC LIMIT 20"
        )
        assert answer.rows == expected[start : start + 20]
        assert answer.rows_read <= 30

    answer = session.ask("SELECT id FROM 'orders/' WHERE id % 20000 = 1 ORDER BY total LIMIT 3")
    assert (sorted(answer.rows), answer.rows_read) == ([(1,), (20_001,)], ROWS)


def test_new_and_removed_files_count(orders):
    orders.write(
        "orders/new.parquet", parquet({"id": [-1, -2], "day": [0, 0], "total": [10**6, 5]})
    )
    (orders.folder / "orders/0.parquet").unlink()
    totals = sorted([10**6, *(i * 7919 % ROWS for i in range(10_000, ROWS))], reverse=True)
    answer = orders.session().ask(TOP)
    assert (answer.rows, answer.rows_read) == ([(total,) for total in totals[:20]], 22)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
def test_a_damaged_block_costs_only_a_scan(orders, share):
    (pack,) = orders.folder.glob("orders.hayfork/*.pack")
    content = bytearray(pack.read_bytes())
    at = int(len(content) * share)
    content[at : at + 3000] = bytes(3000)
    pack.write_bytes(content)
    query = "SELECT total FROM 'orders/' WHERE total >= {} ORDER BY total LIMIT 3000"
    session = orders.session()
    for low in range(0, ROWS, 3000):
        assert session.rows(query.format(low)) == [(i,) for i in range(low, low + 3000)]
    assert orders.run("index", "verify", "orders").returncode != 0


USERS = f"""
    SELECT i AS id, 'U' || i * 7919 % {ROWS} AS email, i % 150 AS a, i // 150 AS b,
           CASE WHEN i % 2 = 0 THEN '10.0.0.' || i % 250 WHEN i > 5 THEN '2001:db8::' || i % 99
                ELSE '192.168.0.1' END AS client
    FROM range({ROWS}) r(i)"""


@pytest.fixture(params=["MEMORY", "files"])
def users(request, hayfork):
    """Returns a function that runs a statement on the table `$t`."""
    session = hayfork.session()
    name = "'users.parquet'" if request.param == "files" else "users"
    create = f"COPY ({USERS}) TO $t" if request.param == "files" else f"CREATE TABLE $t AS {USERS}"

    def ask(sql):
        return session.ask(sql.replace("$t", name))

    ask(create)
    return ask


@pytest.mark.parametrize("limit", [300, 1000])
def test_a_page_that_starts_at_a_rejected_row_stays_cheap(users, limit):
    users("ALTER TABLE $t ADD INDEX i USING sorted ON (lower(email))")
    expected = sorted((f"u{i * 7919 % ROWS}", i) for i in range(ROWS))
    for start in (1, 15_000):
        answer = users(
            f"SELECT lower(email), id FROM $t WHERE (lower(email), id) > {expected[start - 1]} "
            f"ORDER BY lower(email), id LIMIT {limit}"
        )
        assert answer.rows == expected[start : start + limit]
        assert answer.rows_read <= limit + 20


def test_a_walk_goes_on_while_enough_of_its_rows_pass(users):
    users("ALTER TABLE $t ADD INDEX i USING sorted ON (email)")
    answer = users("SELECT email FROM $t WHERE id % 2 = 0 ORDER BY email LIMIT 400")
    assert answer.rows == sorted((f"U{i * 7919 % ROWS}",) for i in range(0, ROWS, 2))[:400]
    assert answer.rows_read <= 1500


def test_a_page_costs_the_same_each_time_beside_a_new_file(orders):
    new = {"id": range(-300, 0), "day": range(0, 3000, 10), "total": range(300)}
    orders.write("orders/new.parquet", parquet({name: list(new[name]) for name in new}))
    keys = [*((i * 7 % 3000, i) for i in range(ROWS)), *zip(new["day"], new["id"], strict=True)]
    session = orders.session()
    session.ask("SET threads = 4")
    for _ in range(10):
        answer = session.ask(
            "SELECT day, id FROM 'orders/' WHERE (day, id) > (500, 5) ORDER BY day, id LIMIT 400"
        )
        assert answer.rows == sorted(key for key in keys if key > (500, 5))[:400]
        assert answer.rows_read == 700


def test_several_ors_of_ranges_are_intersected(users):
    users("ALTER TABLE $t ADD INDEX i USING sorted ON (ip(client))")
    query = "SELECT id FROM $t WHERE NOT ip_in(client, '10.0.0.0/8') AND NOT ip_in(client, '{}')"
    answer = users(query.format("2001:db8::/32"))
    assert (sorted(answer.rows), answer.rows_read) == ([(1,), (3,), (5,)], 3)

    users("ALTER TABLE $t ADD INDEX k USING sorted ON (id)")
    for where, ids in [
        ("(id <= 5 OR id >= 9000) AND (id < 2 OR id > 29998)", [0, 1, 29_999]),
        ("(id <= 2 OR id > 29998) AND (id < 0 OR id >= 2)", [2, 29_999]),
        ("(id < 2 OR id > 29998) AND (id < 0 OR id >= 2)", [29_999]),
    ]:
        answer = users(f"SELECT id FROM $t WHERE {where}")
        assert (sorted(answer.rows), answer.rows_read) == ([(i,) for i in ids], len(ids))


def test_the_keys_of_two_columns_are_probed_as_pairs(users):
    users("ALTER TABLE $t ADD INDEX i USING sorted ON (a, b)")
    users("CREATE TABLE pairs AS SELECT i * 97 % 150 AS x, i * 97 // 150 AS y FROM range(300) r(i)")
    for source in [
        "$t WHERE (a, b) IN (SELECT x, y FROM pairs)",
        "$t JOIN pairs ON b = y AND a = x",
    ]:
        answer = users(f"SELECT id FROM {source}")
        assert sorted(answer.rows) == [(i * 97,) for i in range(300)]
        assert max(scan["rows_read"] for scan in answer.scans) == 300


def test_a_list_of_no_values_reads_no_row(users):
    for where in ["id IN []", "contains([]::BIGINT[], id)", "list_has([NULL]::TEXT[], email)"]:
        answer = users(f"SELECT id FROM $t WHERE {where}")
        assert (answer.rows, sum(scan["rows_read"] for scan in answer.scans)) == ([], 0)
        assert users(f"SELECT count(*) FROM $t WHERE NOT ({where})").rows == [(ROWS,)]
