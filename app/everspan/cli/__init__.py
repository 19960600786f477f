"""The `everspan` command."""

import atexit
import gc
import importlib
import os
import re
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from everspan.cli.options import FLAGS
from everspan.errors import EverspanError

# A command is a function or a `typer.Typer` in a module of this package. Only the module of the
# command that runs is imported. `--help` imports them all, so they import heavy libraries late.
COMMANDS: dict[str, str] = {
    "serve": "serve:serve",
    "worker": "serve:worker",
    "keys": "keys:commands",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "mine": "mine:mine",
    "rules": "ask:rules",
    "next": "ask:next_items",
    "evidence": "ask:evidence",
    "distribution": "ask:distribution",
    "changes": "ask:changes",
    "push": "push:push",
    "patterns": "patterns:patterns",
    "history": "ask:history",
    "generate": "generate:generate",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. A fault that the user can act on is one line on standard error."""
    # Imports make a great many objects that last, and collecting among them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:] if arguments is None else arguments
    names = [name for name in COMMANDS if name in arguments[:1]] or list(COMMANDS)
    try:
        create_app(names)(arguments, prog_name="everspan")
    except EverspanError as error:
        message = "\n".join([str(error), *getattr(error, "__notes__", ())])
        sys.exit(f"everspan: {_with_flags(message)}")
    except OSError as error:
        subject = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"everspan: {subject}{error.strerror or error}")
    except MemoryError:
        sys.exit("everspan: there is not enough memory for this")


def create_app(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_everspan)
    for name in names:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"everspan {version('everspan')}")
        raise typer.Exit


def _everspan(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Keep the frequent sequential patterns of a growing database exactly current."""


def _with_flags(message: str) -> str:
    """The message with options spelled as they are typed here. Quoted text stays as it is."""
    return re.sub(
        r"(?<!\w)'[^']*'|(?<![\w/.-])[a-z]+_[a-z]+(?![\w/]|\.\w)"
        r"|(?<=\bset )[a-z]+\b(?!_)|^[a-z]+(?=: )",
        lambda word: FLAGS.get(word[0], word[0]),
        message,
    )
