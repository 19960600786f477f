"""The settings of the service. Each is read from the variable EVERSPAN_<NAME>."""

from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_data_path
from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from everspan.errors import InvalidOptions


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="EVERSPAN_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: str = Field(default="", repr=False)
    """A `postgresql://` URL. Left empty, the commands fill in that of the embedded database."""
    data_dir: Path = Field(default_factory=lambda: user_data_path("everspan"))
    postgres_bin: Path | None = None

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    require_key: bool = False
    max_body_bytes: ByteSize = ByteSize(64 * 2**20)
    max_import_bytes: ByteSize = ByteSize(2**30)

    threads: PositiveInt | None = None
    scheduler: str | None = None
    concurrent_jobs: PositiveInt = 2
    max_job_seconds: PositiveFloat = 3600
    max_job_bytes: ByteSize | None = None
    """The memory that a worker may hold during a job. By default, 3/4 of the machine's."""
    worker_timeout_seconds: PositiveFloat = 8
    """A worker that is silent for this long loses its jobs."""

    cache_bytes: ByteSize = ByteSize(2**30)
    retained_versions: PositiveInt = 1000
    retained_bytes: ByteSize = ByteSize(2**28)
    compact_every: PositiveInt = 500
    """The number of batches after which a dataset's log is compacted."""
    compact_after_seconds: PositiveFloat = 3600
    """How long deleted data may stay in the log."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """The settings of the environment, under those command-line flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            faults = (f"EVERSPAN_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise InvalidOptions("; ".join(faults)) from None


def is_loopback(host: str) -> bool:
    """Whether this name or address can only mean this machine. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
