"""Numbers as people write them: with a decimal point or comma, and grouped in thousands."""

import polars as pl

from everspan.formats.logs.log import Log, apply

_SPACES = " \u00a0\u202f\u2009'\u2019"
_MARKS = {"point": (".", ","), "comma": (",", ".")}


def parse_numbers(log: Log, cells: pl.Series, grouped: bool) -> pl.Series:
    """The cells as floats, null where they are none. `grouped` allows for thousands."""
    stated = log.options.decimal_mark
    # Where semicolons part the cells, 1.234 may well be over a thousand.
    if stated == "point" or (stated is None and log.delimiter != ";"):
        plain = apply(cells, pl.first().cast(pl.Float64, strict=False))
        if not plain.has_nulls():
            return plain
    if stated:
        return _reading(cells, stated, grouped)
    point, comma = _reading(cells, "point", grouped), _reading(cells, "comma", grouped)
    if not point.has_nulls() and not comma.has_nulls():
        log.refuse_any(
            point != comma,
            "could have decimals or thousands; set decimal_mark to point or comma",
            cells,
        )
    return min(point, comma, key=pl.Series.null_count)


def _reading(cells: pl.Series, mark: str, grouped: bool) -> pl.Series:
    decimal, thousands = _MARKS[mark]
    text = pl.first().str.strip_chars()
    if grouped:
        separator = f"[{thousands}{_SPACES}]"
        shape = rf"^[-+]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+([{decimal}][0-9]*)?$"
        ungrouped = text.str.replace_all(separator, "")
        text = pl.when(text.str.contains(shape)).then(ungrouped).otherwise(text)
    if mark == "comma":
        text = text.str.replace_many([",", "."], [".", ","])
    return apply(cells, text.cast(pl.Float64, strict=False))
