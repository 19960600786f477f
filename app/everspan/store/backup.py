"""Backups: PostgreSQL's own archive format, written and read by `pg_dump` and `pg_restore`."""

import os
import subprocess
import tempfile
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from everspan.errors import EverspanError, InvalidOptions, NotFound
from everspan.store.binaries import find_binaries
from everspan.store.database import CONNECTION_OPTIONS


def back_up(database_url: str, archive: Path, binaries: Path | None = None) -> None:
    """Write one consistent snapshot. An older file stays until the new one is whole."""
    if not archive.parent.is_dir():
        raise InvalidOptions(f"There is no folder {archive.parent}.")
    if archive == Path("-") or (archive.exists() and not archive.is_file()):
        raise InvalidOptions(f"A backup goes to an ordinary file, which {archive} is not.")
    if not _is_in_use(database_url):
        raise NotFound("This database holds nothing of Everspan's, so no backup was written.")
    # The file takes the place of what a link leads to, and not of the link.
    archive = archive.resolve()
    if not os.access(archive.parent, os.W_OK):
        raise InvalidOptions(f"You may not write to the folder {archive.parent}.")
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=f".{archive.name}-") as scratch:
        draft = Path(scratch, archive.name)
        draft.touch(mode=0o600)
        # The large columns are compressed already.
        options = ["--format=custom", "--compress=1", f"--file={draft}"]
        _run("pg_dump", options, database_url, binaries)
        draft.replace(archive)


def restore(database_url: str, archive: Path, binaries: Path | None = None) -> None:
    """Load an archive, whole or not at all, into a database that Everspan has not used yet."""
    if _is_in_use(database_url):
        raise EverspanError(
            "This database is in use already, and a restore overwrites nothing. Restore into "
            "a new folder (--data-dir) or an empty database (EVERSPAN_DATABASE_URL)."
        )
    options = ["--single-transaction", "--no-owner", "--no-privileges", str(archive.resolve())]
    _run("pg_restore", options, database_url, binaries)


def _is_in_use(database_url: str) -> bool:
    query = "SELECT 1 WHERE to_regclass('datasets') IS NOT NULL"
    with psycopg.connect(database_url, **CONNECTION_OPTIONS) as connection:
        return bool(connection.execute(query).fetchone())


def _run(program: str, options: list[str], database_url: str, binaries: Path | None) -> None:
    with psycopg.connect(database_url) as connection:
        major = connection.info.server_version // 10_000
    folder = find_binaries(program, binaries, major=major, or_newer=True)
    parameters = conninfo_to_dict(database_url)
    environment = dict(os.environ)
    # Other users can read a command line, but not an environment.
    if password := parameters.pop("password", None):
        environment["PGPASSWORD"] = str(password)
    target = f"--dbname={make_conninfo('', **parameters)}"
    command = [str(folder / program), "--no-password", target, *options]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise EverspanError(f"Nothing was changed. {done.stderr.strip()}")
