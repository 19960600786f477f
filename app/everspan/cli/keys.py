"""`everspan keys`: make, list and revoke API keys."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from everspan.cli.database import DataDir, open_database

if TYPE_CHECKING:
    from sqlalchemy import Engine

commands = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="Says whose key it is, in lists and in the log.")]


@commands.command()
def create(
    name: Name,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can change nothing.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a new key. It is not shown again, and from now on every request needs a key."""
    from everspan.service.keys import create_key

    with _engine(data_dir, create=True) as engine:
        typer.echo(create_key(engine, name, read_only=read_only))
        _let_servers_notice()


@commands.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List the keys by name."""
    from everspan.service.keys import list_keys

    with _engine(data_dir) as engine:
        for key in list_keys(engine):
            rights = "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
            typer.echo(f"{key.name}\t{rights}\t{key.created_at.isoformat(timespec='seconds')}")


@commands.command()
def revoke(name: Name, data_dir: DataDir = None) -> None:
    """Stop accepting a key. Requests still need one, even if this was the last."""
    from everspan.service.keys import revoke_key

    with _engine(data_dir) as engine:
        revoke_key(engine, name)
        _let_servers_notice()


@commands.command()
def reset(data_dir: DataDir = None) -> None:
    """Forget all keys. A service on loopback then serves this machine without one."""
    from everspan.service.keys import forget_keys

    with _engine(data_dir) as engine:
        forget_keys(engine)
        _let_servers_notice()


@contextmanager
def _engine(data_dir: Path | None, *, create: bool = False) -> Iterator["Engine"]:
    from everspan.store.database import connected
    from everspan.store.migrate import migrate

    with open_database(data_dir, create=create) as settings:
        migrate(settings.database_url)
        with connected(settings.database_url) as engine:
            yield engine


def _let_servers_notice() -> None:
    from everspan.service.keys import CACHE_SECONDS

    time.sleep(CACHE_SECONDS)
