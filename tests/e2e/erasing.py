"""What the tests of `hayfork erase` share."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from parquet_data import parquet

# It sorts last, so that statistics and min_max keep it as it is.
PERSON = "zofia.zielinska@example.com"
IS_PERSON = f"email = '{PERSON}'"


def people(number, with_person=True, **options):
    """An uncompressed file of 50 rows, whose ids count up from 50 * number. Row 7 is the person."""
    ids = range(50 * number, 50 * number + 50)
    emails = [PERSON if with_person and i % 50 == 7 else f"user{i}@example.com" for i in ids]
    return parquet({"id": ids, "email": emails}, compression="none", **options)


def others(*numbers):
    """The ids of those files, without the person's."""
    return [i for n in numbers for i in range(50 * n, 50 * n + 50) if i % 50 != 7]


def erase(hayfork, path, where, *options, status=0, **process):
    """Runs the command. The result's `files` has the rows that each file lost, by its path."""
    done = hayfork.run("erase", path, "--where", where, "--format=jsonl", *options, **process)
    assert done.returncode == status, done.stderr
    rows = map(json.loads, done.stdout.splitlines())
    done.files = {row["file"].removeprefix(f"{hayfork.folder}/"): row["rows"] for row in rows}
    return done


def holders(folder):
    """The files under a folder whose bytes or paths hold the person's address."""
    # min_max leaves out the start that a maximum shares with its minimum.
    return {
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if PERSON in path.name or (path.is_file() and PERSON[1:].encode() in path.read_bytes())
    }


def ids(*paths):
    """The ids in Parquet files, as pyarrow reads them."""
    tables = [pq.ParquetFile(path).read(["id"]) for path in paths]
    return pa.concat_tables(tables)["id"].to_pylist()
