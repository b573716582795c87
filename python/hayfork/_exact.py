"""Python's times and lengths of time, with the part of a SQL value that those types lack.

Each compares and prints as its base class does. As a parameter or key, it is the exact value again.
"""

import datetime
from typing import Any, SupportsIndex


class _KeepsAttributes:
    """Makes `copy` and `pickle` keep the attributes, which the base classes would drop."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return *super().__reduce_ex__(protocol)[:2], vars(self)


class NanoDatetime(_KeepsAttributes, datetime.datetime):
    nanosecond = 0


class NanoTime(_KeepsAttributes, datetime.time):
    nanosecond = 0


class MonthsTimedelta(_KeepsAttributes, datetime.timedelta):
    """Its `days` include 30 for each of its `months`."""

    months = 0


def with_nanosecond(value: datetime.datetime | datetime.time, nanosecond: int) -> object:
    exact: NanoDatetime | NanoTime
    clock = value.hour, value.minute, value.second, value.microsecond
    if isinstance(value, datetime.datetime):
        exact = NanoDatetime(
            value.year, value.month, value.day, *clock, value.tzinfo, fold=value.fold
        )
    else:
        exact = NanoTime(*clock)
    exact.nanosecond = nanosecond
    return exact


def with_months(span: datetime.timedelta, months: int) -> MonthsTimedelta:
    exact = MonthsTimedelta(span.days, span.seconds, span.microseconds)
    exact.months = months
    return exact
