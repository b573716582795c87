"""Where a table lies and how to sign in there, in a form that travels to executors."""

import functools
import os
import re
from dataclasses import dataclass, field

from pyspark import SparkContext
from pyspark.sql import SparkSession

from hayfork import _native
from hayfork.errors import NotSupportedError, ProgrammingError

PathLike = str | os.PathLike[str]

_S3A = "fs.s3a."
_KEYS = {
    "key": ("access.key", "AWS_ACCESS_KEY_ID"),
    "secret": ("secret.key", "AWS_SECRET_ACCESS_KEY"),
    "session_token": ("session.token", "AWS_SESSION_TOKEN"),
}
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
_REGIONS = ("AWS_REGION", "AWS_DEFAULT_REGION")
_VARIABLES = (*(variable for _, variable in _KEYS.values()), *_ENDPOINTS, *_REGIONS)


@dataclass(frozen=True)
class Lake:
    """It goes inside pickled functions, which Spark's plans and logs do not show."""

    paths: tuple[str, ...]
    index_dir: str = ""
    skip_unreadable: bool = False
    s3: dict[str, str] = field(default_factory=dict, repr=False)

    def native(self) -> _native.Lake:
        paths = [_plain(path) for path in self.paths]
        index_dir = _plain(self.index_dir)
        buckets = (each.split("/")[2] for each in [*paths, index_dir] if each.startswith("s3://"))
        s3 = _for_bucket(self.s3, next(buckets, ""))
        return _native.Lake(_store(os.getpid()), paths, index_dir, self.skip_unreadable, s3)


def lake_at(
    spark: SparkSession, path: PathLike, index_dir: PathLike | None, skip_unreadable: bool
) -> Lake:
    folder = "" if index_dir is None else _absolute(index_dir)
    return Lake((_absolute(path),), folder, skip_unreadable, s3_settings(spark))


def s3_settings(spark: SparkSession) -> dict[str, str]:
    """Hadoop's settings for S3A, without their prefix, and the driver's AWS variables."""
    hadoop = spark._jsparkSession.sessionState().newHadoopConf()
    wanted = (*(own for own, _ in _KEYS.values()), "endpoint", "endpoint.region", "ssl.enabled")
    names = hadoop.getPropsWithPrefix(_S3A).keySet().toString().strip("[]").split(", ")
    settings = {name: hadoop.get(_S3A + name).strip() for name in names if name.endswith(wanted)}
    return settings | {name: os.environ[name] for name in _VARIABLES if name in os.environ}


def _for_bucket(settings: dict[str, str], bucket: str) -> dict[str, str]:
    def first(*names: str) -> str:
        return next(filter(None, map(settings.get, names)), "")

    def s3a(name: str) -> str:
        return first(f"bucket.{bucket}.{name}", name)

    # A key, its secret and its token belong together.
    chosen = {name: s3a(own) for name, (own, _) in _KEYS.items()}
    if not chosen["key"]:
        chosen = {name: first(variable) for name, (_, variable) in _KEYS.items()}
    endpoint = s3a("endpoint")
    if endpoint and "://" not in endpoint and s3a("connection.ssl.enabled").lower() == "false":
        endpoint = f"http://{endpoint}"
    chosen["endpoint"] = endpoint or first(*_ENDPOINTS)
    chosen["region"] = s3a("endpoint.region") or first(*_REGIONS)
    return {f"s3_{name}": value for name, value in chosen.items()} | {"allow_http": "true"}


def context_of(spark: SparkSession) -> SparkContext:
    if not hasattr(spark, "_jsparkSession"):
        raise NotSupportedError("hayfork.spark runs on Spark's driver, not through Spark Connect")
    return spark.sparkContext


def task_slots(context: SparkContext) -> int:
    """How many tasks the cluster runs at a time."""
    cpus = float(context.getConf().get("spark.task.cpus", "1"))
    return max(1, int(context.defaultParallelism / cpus))


def _absolute(path: PathLike) -> str:
    """Executors work in other folders than the driver."""
    if not isinstance(path, str | os.PathLike):
        raise ProgrammingError(f"a path is one string, not {path!r}")
    text = _plain(os.fsdecode(path))
    return text if "://" in text else os.path.join(os.getcwd(), text)


def _plain(path: str) -> str:
    """Without Hadoop's own ways to write it."""
    return re.sub(r"^file:(//)?(?=/)", "", re.sub(r"^s3[an]://", "s3://", path))


@functools.cache
def _store(pid: int) -> _native.LakeStore:
    """A process's connections and cache, which a forked child must not use."""
    return _native.LakeStore()
