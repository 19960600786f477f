"""The reference runs of a data folder, and what all benchmarks on them share.

A data folder holds the data sets and `expected.json`: a list of runs, each with a file, options,
the number of patterns and their digest.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from everspan.formats.options import ReadOptions


@dataclass(frozen=True)
class Run:
    path: Path
    options: dict[str, Any]
    """Mining options, `kind` and reading options, under their public names."""
    patterns: int
    sha256: str
    benchmark: bool = False
    """Whether this is one of the standard workloads: an SPMF file and a `min_count`."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def min_count(self) -> int:
        return int(self.options["min_count"])

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords for `everspan.read`."""
        return {name: self.options[name] for name in self.options.keys() & ReadOptions.model_fields}

    @property
    def mining(self) -> dict[str, Any]:
        """The keywords for `everspan.mine`."""
        return {name: self.options[name] for name in self.options.keys() - self.reading}

    @property
    def flags(self) -> list[str]:
        """The options as the command line takes them."""
        return [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]

    def check(self, patterns: Iterable[tuple[Iterable[Iterable[object]], int]]) -> None:
        """Stop unless these (pattern, support) pairs are the expected result."""
        if digest(patterns) != self.sha256:
            raise SystemExit(f"{self.path.name} {self.options}: not the expected patterns")


def load_runs(folder: Path) -> list[Run]:
    entries = json.loads((folder / "expected.json").read_text())
    return [Run(folder / entry.pop("file"), **entry) for entry in entries]


def benchmark_runs(folder: Path, only: Iterable[str] = ()) -> list[Run]:
    """The standard workloads, or those of them that are named."""
    return [run for run in load_runs(folder) if run.benchmark and (not only or run.name in only)]


def data_arguments(description: str | None) -> argparse.ArgumentParser:
    """A parser that gives `data` and `only`, as `benchmark_runs` takes them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with expected.json and its data sets")
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="such as sign bms1")
    return parser


def digest(patterns: Iterable[tuple[Iterable[Iterable[object]], int]]) -> str:
    """The SHA-256 of (pattern, support) pairs, written as sorted lines such as `a,d|b:2`."""
    lines = (
        "|".join(",".join(sorted(map(str, event))) for event in pattern) + f":{support}"
        for pattern, support in patterns
    )
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def best_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several wall-clock times."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def print_heading(*cells: object) -> None:
    """Start a Markdown table."""
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
