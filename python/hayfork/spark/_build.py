"""An update of indexes, planned on the driver and carried out by executors."""

import functools
from collections.abc import Mapping, Sequence

from pyspark import TaskContext
from pyspark.sql import SparkSession

from hayfork import _native
from hayfork._table import Columns, column_list
from hayfork.errors import ProgrammingError
from hayfork.spark._lake import Lake, PathLike, context_of, lake_at, task_slots

_LEAST_MEMORY = 1 << 20


def build_index(
    spark: SparkSession,
    path: PathLike,
    *,
    parameters: Mapping[str, bool | float | str] | None = None,
    index_dir: PathLike | None = None,
    memory: int = 1 << 30,
    skip_unreadable: bool = False,
    **columns: str | Sequence[Columns] | None,
) -> dict[str, int]:
    """Adds indexes to Parquet files, and brings all that they have up to date.

    It does what `hayfork index add` does, or with no index named, `hayfork index update`. If it is
    interrupted, call it again.

    Args:
        path: A folder, file, glob or s3:// prefix, which every executor can reach.
        parameters: For those of the indexes that have them, such as `{"ngram_size": 4}`.
        index_dir: Where the indexes lie, if not beside the data.
        memory: The bytes that each task may use, outside Spark's heap.
        skip_unreadable: Leave out, with a warning, files whose footers cannot be read.
        **columns: The indexes to add. Each keyword is an option of `hayfork index add`, such as
            `hash`, `bloom`, `ngram`, `min_max` or `sorted`, and adds an index for each item of
            its value. An item is a column, or for `hash` and `sorted` also several, as "a,b" or
            ("a", "b").

    Returns:
        The counts that `ALTER TABLE ... UPDATE INDEXES` gives.
    """
    if not isinstance(memory, int) or memory < _LEAST_MEMORY:
        raise ProgrammingError(
            f"memory is a number of bytes from {_LEAST_MEMORY} up, not {memory!r}"
        )
    indexes = requested_indexes(columns)
    context = context_of(spark)
    lake = lake_at(spark, path, index_dir, skip_unreadable)

    def run(tasks: list[bytes]) -> list[bytes]:
        work = functools.partial(_run_task, lake, memory)
        return context.parallelize(tasks, len(tasks)).map(work).collect()

    settings = {name: str(value).lower() for name, value in (parameters or {}).items()}
    return lake.native().build(indexes, settings, memory, task_slots(context), run)


def requested_indexes(
    columns: Mapping[str, str | Sequence[Columns] | None],
) -> list[tuple[str, list[str]]]:
    """Returns the kind and the fields of each index that the keywords of `build_index` ask for."""
    kinds = {flag.replace("-", "_"): name for flag, name in _native.index_kinds()}
    for keyword in columns:
        if keyword not in kinds:
            raise TypeError(
                f"build_index() got an unexpected keyword argument {keyword!r}; "
                f"the kinds of index are {', '.join(kinds)}"
            )
    indexes = []
    for keyword, kind in kinds.items():
        items = columns.get(keyword) or ()
        for item in [items] if isinstance(items, str) else items:
            fields = _native.split_fields(item) if isinstance(item, str) else column_list(item)
            indexes.append((kind, fields))
    return indexes


def _run_task(lake: Lake, memory: int, task: bytes) -> bytes:
    running = TaskContext.get()
    return lake.native().run_task(task, memory, max(1, int(running.cpus())) if running else 1)
