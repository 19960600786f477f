"""Bringing a database to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import exc, func, select

from everspan.errors import DamagedData, EverspanError
from everspan.store.database import connected

_MIGRATION_LOCK = int.from_bytes(b"everspan")


def migrate(database_url: str, revision: str = "head") -> None:
    """Apply the missing migrations, all or none. Several processes may call this at once."""
    config = Config()
    config.set_main_option("script_location", str(_scripts()).replace("%", "%%"))
    try:
        with connected(database_url) as engine, engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, revision)
    except CommandError as error:
        raise DamagedData(
            f"The database is from a later release of Everspan, or is another program's: {error}"
        ) from None
    except (exc.ProgrammingError, exc.InternalError) as error:
        cause = str(error.orig).partition("\n")[0]
        raise EverspanError(
            f"The tables could not be made: {cause}. Everspan needs a database of its own, and a "
            "user who owns it."
        ) from None


def _scripts() -> Path:
    """A wheel has the migrations inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    packaged = package / "migrations"
    return packaged if packaged.is_dir() else package.parents[1] / "migrations"
