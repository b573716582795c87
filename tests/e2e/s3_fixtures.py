"""Fixtures for tests on S3. conftest.py offers them to every test."""

import os

import pytest
from s3_proxy import Proxy
from s3_server import aws_environment, run_minio


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if os.environ.get("HAYFORK_SKIP_S3") == "1":
        pytest.skip("HAYFORK_SKIP_S3 is set")
    with run_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio):
    """The name of an empty bucket."""
    return minio.new_bucket()


@pytest.fixture
def proxy(minio, hayfork):
    """The proxy to MinIO that the program's AWS variables name."""
    with Proxy(minio.port) as server:
        hayfork.env |= aws_environment(server.endpoint)
        yield server
