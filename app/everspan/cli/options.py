"""Command-line options made from the pydantic models, so that each is declared once."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from everspan.options import Options

_PANELS = {
    "TypedOptions": "Mining",
    "MiningOptions": "Mining",
    "MatchingOptions": "Matching",
    "ReadOptions": "Reading",
}
# On the command line `--format` is that of the output.
_RENAMED = {"format": "input_format"}

FLAGS: dict[str, str] = {}
"""How each option of the commands that are loaded is typed."""


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each of a command's parameters that is an `Options` model into an option per field.

    The command gets the validated models, in which only what was typed counts as set. A
    parameter annotated `MiningOptions | None` is None when none of its options was typed.
    """
    signature = inspect.signature(command)
    models = {
        name: model
        for name, parameter in signature.parameters.items()
        for model in _parts(parameter.annotation)
        if isinstance(model, type) and issubclass(model, Options)
    }

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        for name, model in models.items():
            typed = {field: arguments.pop(f"{name}_{field}") for field in model.model_fields}
            given = {field: value for field, value in typed.items() if value is not None}
            required = signature.parameters[name].annotation is model
            arguments[name] = model.parse(**given) if given or required else None
        command(**arguments)

    parameters = [value for name, value in signature.parameters.items() if name not in models]
    parameters += [
        _parameter(f"{name}_{field}", field, info, _PANELS.get(model.__name__, "Filters"))
        for name, model in models.items()
        for field, info in model.model_fields.items()
    ]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(name: str, field: str, info: FieldInfo, panel: str) -> inspect.Parameter:
    """An option that passes its text on as it is: the model does the parsing."""
    parts = list(_parts(info.annotation))
    declaration = FLAGS[field] = "--" + _RENAMED.get(field, field).replace("_", "-")
    description = info.description or ""
    kind: Any = str
    if bool in parts:
        kind = bool
        if info.default is None:
            declaration += "/--no-" + declaration.removeprefix("--")
    elif get_origin(info.annotation) is tuple:
        kind = list[str]
        description += " Repeat it for each."
    elif info.default is not None:
        description += f" Default: {info.default}."
    if choices := [part for part in parts if isinstance(part, str)]:
        description += f" One of {', '.join(choices)}."
    option = typer.Option(
        declaration,
        help=description,
        metavar=None if kind is bool else _metavar(field, parts),
        rich_help_panel=panel,
        show_default=False,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _parts(annotation: Any) -> Iterator[Any]:
    """The plain types and the literal values that an annotation is made of."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        yield from arguments
    elif arguments:
        for argument in arguments[:1] if get_origin(annotation) is Annotated else arguments:
            yield from _parts(argument)
    else:
        yield annotation


def _metavar(field: str, parts: list[Any]) -> str:
    if field.endswith("_column"):
        return "COLUMN"
    if float in parts:
        return "DURATION" if str in parts else "SHARE"
    return "N" if int in parts else "TEXT"
