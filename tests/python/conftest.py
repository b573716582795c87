"""Tests the package that the build lays out in build/python."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest

import hayfork


@pytest.fixture
def db():
    with hayfork.connect() as database:
        yield database


@pytest.fixture
def orders(db):
    """100,000 rows, with a primary key, a unique email, and a customer to every ten."""
    ids = range(100_000)
    data = {
        "id": [i * 3 for i in ids],
        "email": [f"u{i}@example.com" for i in ids],
        "customer": pa.array([i % 10_000 for i in ids], pa.int32()),
    }
    indexes = {"email": "unique", "customer": "hash"}
    return db.register("orders", data, primary_key="id", indexes=indexes)


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's folder. It must succeed in silence on standard error."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    env["AWS_EC2_METADATA_DISABLED"] = "true"
    env["PYTHONPATH"] = str(Path(hayfork.__file__).parent.parent)
    env["PATH"] = f"{Path(hayfork.__file__).parent / 'bin'}:{env['PATH']}"

    def run(*command, quiet=True):
        # The timeout only guards against a hang.
        done = subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not (quiet and done.stderr), done.stderr
        return done.stdout

    return run


@pytest.fixture
def python(run):
    """Runs code in a new interpreter, and returns what it printed."""
    return lambda code, **options: run(sys.executable, "-c", textwrap.dedent(code), **options)
