"""The settings of the service. Each is read from the variable EVERSPAN_<NAME>."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import ByteSize, Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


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
    max_body_bytes: ByteSize = ByteSize(64 * 2**20)
    max_import_bytes: ByteSize = ByteSize(2**30)

    threads: PositiveInt | None = None
    scheduler: str | None = None

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None
