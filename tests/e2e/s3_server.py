"""A real MinIO on loopback, for tests and benchmarks."""

import contextlib
import http.client
import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.fs

ROOT = Path(__file__).resolve().parents[2]
KEY = "hayfork-test"
SECRET = secrets.token_hex(16)


def find_minio() -> str:
    program = shutil.which("minio") or shutil.which(ROOT / ".deps/minio/bin/minio")
    if not program:
        raise FileNotFoundError(
            "The S3 tests need MinIO. Put `minio` on PATH, or put `micromamba` there and run "
            "`make setup-dev`. HAYFORK_SKIP_S3=1 skips them."
        )
    return str(program)


def aws_environment(endpoint: str) -> dict[str, str]:
    """Variables that lead an AWS client to `endpoint`, and nowhere else."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Minio:
    def __init__(self, port: int) -> None:
        self.port = port
        self.endpoint = f"http://127.0.0.1:{port}"
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        # Takes bucket/key paths.
        self.files = pyarrow.fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            allow_delayed_open=True,
        )

    def new_bucket(self) -> str:
        name = f"bucket-{secrets.token_hex(4)}"
        self.files.create_dir(name)
        return name

    def put(self, bucket: str, objects: dict[str, bytes]) -> None:
        def put_one(key: str) -> None:
            with self.files.open_output_stream(f"{bucket}/{key}", compression=None) as stream:
                stream.write(objects[key])

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(put_one, objects))


def is_ready(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as client:
        try:
            client.request("GET", "/minio/health/cluster")
            return client.getresponse().status == 200
        except OSError:
            return False


@contextlib.contextmanager
def run_minio(folder: Path) -> Iterator[Minio]:
    """Keeps its data, settings and log in `folder`."""
    port, log_path = free_port(), folder / "minio.log"
    command = [find_minio(), "server", "--address", f"127.0.0.1:{port}", str(folder / "data")]
    environment = {
        "HOME": str(folder),
        "PATH": os.defpath,
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        # Otherwise it refuses to use the system's own disk.
        "MINIO_CI_CD": "on",
    }
    with (
        log_path.open("wb") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"MinIO did not start:\n{log_path.read_text()}")
                time.sleep(0.05)
            yield Minio(port)
        finally:
            process.kill()
