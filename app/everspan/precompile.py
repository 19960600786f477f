"""`python -m everspan.precompile`: fill the cache of kernels, so that no first call has to.

numba compiles a kernel for the types that it is called with, so this runs each feature once.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import everspan
from everspan.result import Result

_SINGLES = {"events": ["a", "b", "a"], "times": [1, 2, 3]}
_ITEMSETS = {"events": ["a", ["a", "b"], "b"], "times": [1, 2, 3]}
_INSTANCES = {"instances": [{"events": ["a", "b"], "probability": 0.9}]}
_ELEMENTS = {"elements": [{"a": 0.9}, {"b": 0.9}]}


def _mine_and_update(record: dict[str, Any], **options: Any) -> tuple[Result, Result]:
    miner = everspan.Miner(min_count=2, **options)
    miner.append([{"id": number, **record} for number in range(5)])
    before = miner.patterns()
    miner.append([{"id": 0, **record, "replace": True}], delete=[1])
    miner.boundary()
    now = miner.patterns()
    list(now.evidence([["a"], ["b"]]).matches)
    return before, now


def _ask(before: Result, now: Result) -> None:
    filtered = now.filter(kind="closed", contains="a", starts_with="a", ends_with="b")
    for answer in (filtered, now.rules(), now.children(), now.next_items("a"), now.changes(before)):
        list(answer)
    now.to_matrix()
    with tempfile.TemporaryDirectory() as folder:
        now.write(Path(folder, "patterns.jsonl"))


def main() -> None:
    print("Compiling the kernels that are not in the cache yet...", file=sys.stderr, flush=True)
    started = time.monotonic()
    _ask(*_mine_and_update(_SINGLES))
    for record in (_ITEMSETS, _INSTANCES, _ELEMENTS):
        _mine_and_update(record)
    _mine_and_update(_ITEMSETS, max_gap=1, session_gap=5, window_duration=5)
    everspan.read(b"1 -1 2 3 -1 -2\n", format="spmf")
    everspan.read(b"a b\n", format="text")
    everspan.read(b"id,time,item\n1,1,a\n", format="csv")
    print(f"Done in {time.monotonic() - started:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
