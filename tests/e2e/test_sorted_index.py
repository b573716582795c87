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
