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
        help="The folder of the embedded database, used unless EVERSPAN_DATABASE_URL is set.",
    ),
]


@contextmanager
def open_database(
    data_dir: Path | None, *, create: bool = False, share: bool = True, **flags: object
) -> Iterator["Settings"]:
    """Settings that lead to a running database. The embedded one is started if need be.

    `create` allows a folder with no database yet, and `share` one that another process runs.
    """
    from everspan.settings import Settings
    from everspan.store.embedded import FolderInUse, embedded_postgres, has_database, running_url

    settings = Settings.load(data_dir=data_dir, **flags)
    with ExitStack() as stack:
        if not settings.database_url:
            folder = settings.data_dir
            if not create and not has_database(folder):
                raise NotFound(
                    f"There is no database in {folder}. Name its folder with --data-dir."
                )
            try:
                url = stack.enter_context(embedded_postgres(folder, settings.postgres_bin))
            except FolderInUse:
                if not share:
                    raise
                url = running_url(folder)
            settings = settings.model_copy(update={"database_url": url})
        with explained(settings.database_url):
            yield settings


@contextmanager
def explained(database_url: str) -> Iterator[None]:
    """Turn a wrong URL, or a database that does not answer, into an error of one line."""
    import psycopg

    from everspan.store.database import DATABASE_AWAY

    try:
        psycopg.conninfo.conninfo_to_dict(database_url)
    except psycopg.ProgrammingError:
        # libpq's own message quotes the URL, password and all.
        raise InvalidOptions(
            "EVERSPAN_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with any special characters in the password percent-encoded."
        ) from None
    try:
        yield
    except DATABASE_AWAY as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable(f"The database cannot be reached: {cause}") from None
