"""The settings of the service. Each is read from the variable EVERSPAN_<NAME>."""

import os
from difflib import get_close_matches
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import BeforeValidator, ByteSize, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from everspan.errors import InvalidOptions

_PREFIX = "EVERSPAN_"
_ANY_CASE = BeforeValidator(str.lower)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, hide_input_in_errors=True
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

    log_level: Annotated[Literal["debug", "info", "warning", "error"], _ANY_CASE] = "info"
    log_format: Annotated[Literal["json", "text"], _ANY_CASE] | None = None

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """The settings of the environment, under those command-line flags that were given."""
        _refuse_misspellings()
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            faults = (f"{_PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise InvalidOptions("; ".join(faults)) from None


def _refuse_misspellings() -> None:
    """Ignored, one could leave the service open or its data in another database.

    Other unknown names pass: the client has some, and Kubernetes sets some for a service's name.
    """
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.upper().removeprefix(_PREFIX)
        is_unknown = variable.upper().startswith(_PREFIX) and name not in known
        if is_unknown and (meant := get_close_matches(name, known, cutoff=0.65)):
            raise InvalidOptions(f"{variable} is not a setting. Try {_PREFIX}{meant[0]}.")


def is_loopback(host: str) -> bool:
    """Whether this name or address can only mean this machine. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
