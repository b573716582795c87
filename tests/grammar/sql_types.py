"""The SQL types of the generated tables, with values at which an index may go wrong."""

from dataclasses import dataclass


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Type:
    name: str
    family: str  # Values of one family can be compared with each other.
    values: list  # Each is text that casts to the type.
    in_parquet: bool = True

    def literal(self, value):
        return "NULL" if value is None else f"{quoted(value)}::{self.name}"


SMALL = ["0", "1", "2", "3", "9", "41", "127"]
SIGNED = [*SMALL, "-1", "-2", "-127"]
LONG = [*SIGNED, "300", "16777217", "9007199254740992", "9007199254740993"]
CENTS = ["0", "1", "2", "3", "-1", "0.1", "1.5", "2.5", "1.49", "-0.01", "-7.25", "8.9"]
FLOATS = [*CENTS, "-0.0", "nan", "inf", "-inf", "16777216"]

# Berlin's clocks change on 2031-03-30 and 2031-10-26, New York's on 2031-11-02, and Samoa had no
# 2011-12-30. The ends of months and years are where truncation and intervals have their edges.
DAYS = [
    *["1969-12-31", "1970-01-01", "2011-12-29", "2011-12-31", "2028-12-31", "2031-01-01"],
    *["2031-01-31", "2031-02-01", "2031-02-28", "2031-03-30", "2031-03-31", "2031-10-26"],
    *["2031-11-02", "infinity", "-infinity"],
]
SECONDS = [
    *DAYS,
    *["1969-12-31 23:59:59", "2028-12-31 23:59:59", "2028-01-01 00:00:01", "2031-03-30 02:30:00"],
    *["2031-03-30 03:10:00", "2031-10-26 00:10:00", "2031-10-26 01:10:00", "2031-10-26 02:30:00"],
    *["2031-10-26 23:30:00", "2031-10-31 23:59:59", "2031-10-01 00:00:00", "2031-11-02 01:30:00"],
]
MICROS = [*SECONDS, "1969-12-31 23:59:59.999999", "2031-10-26 00:10:00.0004"]
NANOS = [*MICROS, "2031-10-25 23:59:59.999999789", "2031-10-26 00:10:00.000400001"]
IN_UTC = [f"2031-10-26 0{hour}:{minute}:00+00" for hour in (0, 1) for minute in ("00", "10", "59")]

TEXTS = [
    *["", " ", "a", "A", "ab", "abc", "abd", "b", "1", "01", "kü", "kw", "it's", "100%", "a_c"],
    *["C:\\tmp", "err-3", "err-8", "ERR-3 disk io", "color 7", "colour 7", "東京都", "京都"],
    *["İzmir depot", "izmir", "ſtart", "start", "STRAẞE", "straße", "\u212aelvin", "kelvin"],
    *["two\nlines", "a\U0010ffff", "order-2031-000000017", "z" * 70, "z" * 70 + "a"],
    *["10.0.0.1", "::FFFF:10.0.0.1", "10.255.255.255", "11.0.0.0", "010.0.0.1", "2001:DB8::1"],
]

TEXT = Type("VARCHAR", "text", TEXTS)
FLAG = Type("BOOLEAN", "flag", ["true", "false"])
NUMBERS = [
    Type("TINYINT", "number", SIGNED),
    Type("INTEGER", "number", [*SIGNED, "300", "16777217"]),
    Type("BIGINT", "number", LONG),
    Type("HUGEINT", "number", [*LONG, "18446744073709551617"], in_parquet=False),
    Type("UTINYINT", "number", [*SMALL, "255"]),
    Type("UBIGINT", "number", [*SMALL, "9223372036854775808"]),
    Type("FLOAT", "number", FLOATS),
    Type("DOUBLE", "number", [*FLOATS, "9007199254740992"]),
    Type("DECIMAL(9,2)", "number", CENTS),
    Type("DECIMAL(30,10)", "number", [*CENTS, "0.1000000001", "9007199254740993"]),
]
ZONED = [
    Type("TIMESTAMPTZ", "moment", [*MICROS, *IN_UTC]),
    Type("TIMESTAMPTZ_NS", "moment", [*NANOS, *IN_UTC]),
]
LOCAL = [
    Type("DATE", "moment", DAYS),
    Type("TIMESTAMP_S", "moment", SECONDS, in_parquet=False),
    Type("TIMESTAMP_MS", "moment", [*SECONDS, "1969-12-31 23:59:59.5"]),
    Type("TIMESTAMP", "moment", MICROS),
    Type("TIMESTAMP_NS", "moment", NANOS),
]
INTERVALS = ["0 days", "1 month", "30 days", "720 hours", "1 day", "24 hours", "-1 day", "1 year"]
OTHERS = [
    Type("BLOB", "blob", ["", "a", "ab", "\\x00", "a\\x00", "\\x80", "\\xC0\\xDE", "\\xFF"]),
    Type("UUID", "uuid", [f"{digit * 8}-0000-0000-0000-000000000000" for digit in "0178f"]),
    Type("TIME", "time", ["00:00:00", "00:00:00.000001", "09:30:00", "23:59:59.999999"]),
    Type("INTERVAL", "interval", INTERVALS, in_parquet=False),
]
