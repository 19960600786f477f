"""`everspan backup` and `everspan restore`."""

from pathlib import Path
from typing import Annotated

import typer

from everspan.cli.database import DataDir, open_database


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The archive to write.")],
    data_dir: DataDir = None,
) -> None:
    """Write the whole database to a file. The service may keep running."""
    from everspan.store import backup

    with open_database(data_dir) as settings:
        backup.back_up(settings.database_url, file, settings.postgres_bin)


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The archive to read.")],
    data_dir: DataDir = None,
) -> None:
    """Load a backup into a new folder or an empty database."""
    from everspan.store import backup

    with open_database(data_dir, create=True) as settings:
        backup.restore(settings.database_url, file, settings.postgres_bin)
