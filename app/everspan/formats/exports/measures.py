"""The numbers that stand beside a pattern in every export."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Ints
from everspan.engine.table import PatternTable


def measures(table: PatternTable, rows: Ints) -> dict[str, NDArray[Any]]:
    support = table.support[rows]
    columns: dict[str, NDArray[Any]] = {
        "support": support,
        "relative_support": support / max(table.sequences, 1),
        "probability": np.ones(len(rows)) if table.probability is None else table.probability[rows],
    }
    if table.variance is not None:
        columns["variance"] = table.variance[rows]
    return columns
