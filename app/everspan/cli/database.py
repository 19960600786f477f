"""How the operating commands find the database."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from everspan.errors import InvalidOptions, NotFound, Unavailable

if TYPE_CHECKING:
    from everspan.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The folder of the embedded database. Default: everspan, in your user data folder.",
    ),
]


def load_settings(data_dir: Path | None, **flags: object) -> "Settings":
    from everspan.settings import Settings

    settings = Settings.load(data_dir=data_dir, **flags)
    if data_dir and settings.database_url:
        raise InvalidOptions(
            "--data-dir and EVERSPAN_DATABASE_URL name different databases. Leave out the first, "
            "or unset the second."
        )
    return settings


@contextmanager
def open_database(
    data_dir: Path | None, *, create: bool = False, share: bool = True, **flags: object
) -> Iterator["Settings"]:
    """Settings that lead to a running database. The embedded one is started if need be.

    `create` allows a folder with no database yet, and `share` one that another process runs.
    """
    from everspan.store.embedded import FolderInUse, embedded_postgres, has_database, running_url

    settings = load_settings(data_dir, **flags)
    with ExitStack() as stack:
        if not settings.database_url:
            folder = settings.data_dir
            is_new = not has_database(folder)
            if is_new and not create:
                raise NotFound(
                    f"There is no database in {folder}. Name its folder with --data-dir."
                )
            try:
                url = stack.enter_context(embedded_postgres(folder, settings.postgres_bin))
            except FolderInUse:
                if not share:
                    raise
                url = running_url(folder)
            if is_new:
                # A mistyped or forgotten --data-dir would otherwise go unnoticed.
                typer.echo(f"Made a new database in {folder}.", err=True)
            settings.database_url = url
        with explained(settings.database_url):
            yield settings


@contextmanager
def explained(database_url: str) -> Iterator[None]:
    """Turn a wrong URL, or a database that does not answer, into an error of one line."""
    import psycopg

    from everspan.store.database import DATABASE_AWAY

    try:
        parts = psycopg.conninfo.conninfo_to_dict(database_url)
        # A bare @ or / in a password shifts some of it into these.
        host, name = str(parts.get("host", "")), str(parts.get("dbname", ""))
        is_sound = "@" not in name and (host.startswith("/") or "@" not in host)
    except psycopg.ProgrammingError:
        is_sound = False
    if not is_sound:
        # libpq's own messages would quote the password.
        raise InvalidOptions(
            "EVERSPAN_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with any special characters in the password percent-encoded."
        )
    try:
        yield
    except DATABASE_AWAY as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable(f"The database cannot be reached: {cause}") from None
