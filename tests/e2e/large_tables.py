"""Tables with so many files that a query lists only the partitions that it names."""

import io

import pyarrow.parquet as pq

FILES = 1000


def without_rows(content):
    """A Parquet file with the same schema as `content`."""
    sink = io.BytesIO()
    pq.write_table(pq.read_schema(io.BytesIO(content)).empty_table(), sink)
    return sink.getvalue()


def pad_to_a_large_table(path):
    """Puts files without rows beside the Parquet file at `path`."""
    content = without_rows(path.read_bytes())
    for number in range(FILES):
        path.with_name(f"padding-{number}.parquet").write_bytes(content)
