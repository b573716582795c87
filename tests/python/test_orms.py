"""The SQL that SQLAlchemy and Django emit for an application's queries takes the lookup lane.

Each ORM runs against SQLite, and every statement that it sends there is then put to Hayfork,
also with other values and types, for which DuckDB gives the answers.
"""

import datetime
import functools
import itertools
import sqlite3
from collections import Counter
from decimal import Decimal

import django
import duckdb
import pytest
import sqlalchemy as sa
from django.conf import settings
from django.db import connection, models
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql

import hayfork

TABLES = {
    "customers": "SELECT i::INT AS id, 'u' || i AS email FROM range(50) r(i)",
    "orders": """
        SELECT i::INT AS id, nullif(i % 50, 9)::INT AS customer_id,
               DATE '2026-01-01' + (i * 7 % 90)::INT AS day
        FROM range(400) r(i)""",
    "items": "SELECT i::INT AS id, (i // 3)::INT AS order_id FROM range(900) r(i)",
}
DAY = datetime.date(2026, 2, 1)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Hayfork, and the path of a SQLite database with the same rows."""
    path = tmp_path_factory.mktemp("orms") / "shop.sqlite"
    sqlite = sqlite3.connect(path, isolation_level=None)
    sqlite.executescript("PRAGMA synchronous = OFF; BEGIN")
    with hayfork.connect() as db:
        db.sql("SET hash_index_min_rows = 0")
        for name, query in TABLES.items():
            db.sql(f"CREATE TABLE {name} (PRIMARY KEY (id)) AS {query}")
            columns = db.sql(f"FROM {name}").to_arrow().column_names
            sqlite.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})"
            sqlite.executemany(insert, as_sqlite_gives(db.sql(f"FROM {name}").fetchall()))
        sqlite.execute("COMMIT")
        db.sql("ALTER TABLE customers ADD INDEX USING hash ON (email)")
        db.sql("ALTER TABLE orders ADD INDEX USING hash ON (customer_id)")
        db.sql("ALTER TABLE orders ADD INDEX USING sorted ON (day, id)")
        db.sql("ALTER TABLE items ADD INDEX USING hash ON (order_id)")
        yield db, sqlite, path
    sqlite.close()


def as_sqlite_gives(rows):
    return [tuple(str(v) if isinstance(v, datetime.date) else v for v in row) for row in rows]


@functools.cache
def reference():
    config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    duck = duckdb.connect(config=config)
    for name, query in TABLES.items():
        duck.execute(f"CREATE TABLE {name} AS {query}")
    return duck


def shifted(value, step):
    """Returns another value of the same type."""
    if isinstance(value, str):
        return value[:-1] + chr(ord(value[-1]) + step)
    return value + (datetime.timedelta(step) if isinstance(value, datetime.date) else step)


def check(shop, statements):
    db, sqlite, _ = shop
    assert statements
    for sql, parameters in statements:
        expected = sqlite.execute(sql, *as_sqlite_gives([parameters])).fetchall()
        assert expected, sql
        assert as_sqlite_gives(db.sql(sql, parameters).fetchall()) == expected, sql
        for step, integer in itertools.product(range(3), [int, Decimal]):
            values = [shifted(integer(p) if type(p) is int else p, step) for p in parameters]
            result = db.sql(sql, values)
            if integer is int:
                why = db.sql(f"EXPLAIN {sql}", values).fetchall()[1]
                assert result.stats["lane"] == "lookup", (sql, why)
            arrange = list if "ORDER BY" in sql else Counter
            expected = reference().execute(sql, values).fetchall()
            assert arrange(result.fetchall()) == arrange(expected), (sql, values)


class Base(orm.DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customers"
    id = sa.Column(sa.Integer, primary_key=True)
    email = sa.Column(sa.String)
    orders = orm.relationship("Order", back_populates="customer")


class Order(Base):
    __tablename__ = "orders"
    id = sa.Column(sa.Integer, primary_key=True)
    customer_id = sa.Column(sa.ForeignKey("customers.id"))
    day = sa.Column(sa.Date)
    customer = orm.relationship(Customer, back_populates="orders")
    items = orm.relationship("Item", order_by="Item.id")


class Item(Base):
    __tablename__ = "items"
    id = sa.Column(sa.Integer, primary_key=True)
    order_id = sa.Column(sa.ForeignKey("orders.id"))


NEWEST = (Order.day.desc(), Order.id.desc())
BEFORE = sa.tuple_(Order.day, Order.id) < (DAY, 200)


def orders_of(session):
    return session.query(Order).filter_by(customer_id=3)


SQLALCHEMY = {
    "get": lambda s: s.get(Order, 5),
    "lazy": lambda s: s.get(Order, 5).items,
    "first": lambda s: s.query(Customer).filter(Customer.email == "u3").first(),
    "count": lambda s: orders_of(s).count(),
    "exists": lambda s: s.query(orders_of(s).exists()).scalar(),
    "slice": lambda s: orders_of(s).order_by(*NEWEST)[2:5],
    "join": lambda s: s.query(Order).join(Customer).filter_by(email="u3").order_by(Order.id).all(),
    "joinedload": lambda s: s.get(Order, 9, options=[orm.joinedload(Order.customer)]),
    "joinedload_limit": lambda s: (
        orders_of(s).options(orm.joinedload(Order.items)).order_by(*NEWEST).limit(3).all()
    ),
    "selectinload": lambda s: orders_of(s).options(orm.selectinload(Order.items)).all(),
    "keyset": lambda s: s.query(Order).filter(BEFORE).order_by(*NEWEST).limit(20).all(),
    "distinct": lambda s: orders_of(s).distinct().order_by(Order.id).all(),
    "startswith": lambda s: (
        s.query(Customer).filter(Customer.id == 3, Customer.email.startswith("u")).all()
    ),
    "max": lambda s: s.query(sa.func.max(Order.day)).scalar(),
}


@pytest.mark.parametrize("name", SQLALCHEMY)
def test_sqlalchemy(shop, name):
    statements = []
    engine = sa.create_engine(f"sqlite:///{shop[2]}", poolclass=sa.NullPool)
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2:4]))
    with orm.Session(engine) as session:
        SQLALCHEMY[name](session)
    # SQLite has no dates, so its dialect sends them as text.
    check(shop, [(sql, [DAY if p == str(DAY) else p for p in given]) for sql, given in statements])


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        (Order.id == 5, [5]),
        (Order.id == sa.any_(sa.literal([5, 6], postgresql.ARRAY(sa.Integer))), [6, 5]),
        (BEFORE, [133, 43]),
    ],
)
def test_sqlalchemy_for_postgresql_casts_its_parameters(shop, condition, ids):
    query = sa.select(Order.id).where(condition).order_by(*NEWEST).limit(2).offset(0)
    compiled = query.compile(dialect=postgresql.asyncpg.dialect())
    assert "::INTEGER" in str(compiled)
    result = shop[0].sql(str(compiled), [compiled.params[name] for name in compiled.positiontup])
    assert result.stats["lane"] == "lookup"
    assert result.fetchall() == [(each,) for each in ids]


@pytest.fixture(scope="module")
def django_orders(shop):
    settings.configure(
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": shop[2]}}
    )
    django.setup()

    def model(table, **fields):
        meta = type("Meta", (), {"app_label": "shop", "db_table": table})
        key = models.IntegerField(primary_key=True)
        return type(table, (models.Model,), {"__module__": "", "Meta": meta, "id": key, **fields})

    customers = model("customers", email=models.TextField())
    customer = models.ForeignKey(customers, models.CASCADE, null=True)
    orders = model("orders", customer=customer, day=models.DateField())
    items = model("items", order=models.ForeignKey(orders, models.CASCADE, related_name="items"))
    yield orders.objects, items.objects
    connection.close()


KEYSET = models.Q(day__lt=DAY) | models.Q(day=DAY, id__lt=200)
DJANGO = {
    "get": lambda orders, _: orders.get(pk=5),
    "first": lambda orders, _: orders.filter(customer=3).first(),
    "count": lambda orders, _: orders.filter(customer=3).count(),
    "count_of_slice": lambda orders, _: orders.filter(customer=3)[:5].count(),
    "exists": lambda orders, _: orders.filter(pk=5, day__isnull=False).exists(),
    "slice": lambda orders, _: list(orders.filter(customer=3).order_by("-day", "id")[2:5]),
    "join": lambda orders, _: list(orders.filter(customer__email="u3").order_by("id")),
    "select_related": lambda _, items: items.select_related("order__customer").get(pk=28),
    "prefetch": lambda orders, _: list(orders.filter(customer=3).prefetch_related("items")),
    "keyset": lambda orders, _: list(orders.filter(KEYSET).order_by("-day", "-id")[:20]),
    "page": lambda orders, _: list(orders.select_related("customer").order_by("day", "id")[20:40]),
    "max": lambda orders, _: orders.aggregate(models.Max("day")),
}


@pytest.mark.parametrize("name", DJANGO)
def test_django(shop, django_orders, name):
    statements = []

    def record(execute, sql, parameters, many, context):
        statements.append((sql.replace("%s", "?"), parameters))
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(record):
        DJANGO[name](*django_orders)
    check(shop, statements)
