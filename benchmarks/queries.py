"""What reading costs beside mining, and closed and maximal patterns beside SPMF's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import everspan
from benchmarks import peers
from benchmarks.runs import Run, best_seconds, data_arguments, load_runs
from everspan.result import Result

_PEERS = {"closed": "BIDE+", "maximal": "VMSP"}
_PAGE = 100


def compare_kinds(folder: Path, only: list[str]) -> None:
    print("run                 patterns  everspan      SPMF   ratio")
    for run in load_runs(folder):
        if (kind := run.options.get("kind")) and (not only or run.name in only):
            run.check((found.pattern, found.support) for found in _read_and_mine(run))
            ours = best_seconds(lambda run=run: _read_and_mine(run).rows)
            peer = peers.spmf(run, _PEERS[kind])
            figures = f"{ours:8.3f}s {peer.seconds:8.3f}s {peer.seconds / ours:6.1f}x"
            note = "" if peer.patterns == run.patterns else f"  (SPMF found {peer.patterns:,})"
            print(f"{run.name + ' ' + kind:<18} {run.patterns:>9,} {figures}{note}")


def _read_and_mine(run: Run) -> Result:
    return everspan.mine(everspan.read(run.path), **run.mining)


def time_first_pages(path: Path) -> None:
    data = everspan.read(path)
    small, large = (everspan.mine(data, top_k=patterns) for patterns in (10**3, 10**6))
    mining = best_seconds(lambda: everspan.mine(data, min_count=large.min_count))
    print(f"\n{path.stem}: {len(large):,} patterns, mined in {mining * 1000:.0f} ms")
    print(
        f"first page of {_PAGE:<8}  first asked  of mining  asked again   {len(small):,} patterns"
    )
    for name, ask in _questions(large).items():
        first, again = _page_seconds(large, ask, fresh=True), _page_seconds(large, ask, fresh=False)
        few = _page_seconds(small, ask, fresh=True)
        print(
            f"{name:<22} {first * 1000:9.2f} ms {first / mining:10.1%}"
            f" {again * 1000:9.2f} ms {few * 1000:13.2f} ms"
        )
    counting = best_seconds(lambda: len(Result(large.table, large.options).filter(kind="closed")))
    print(f"{'all that are closed':<22} {counting * 1000:9.2f} ms {counting / mining:10.1%}")


def _questions(result: Result) -> dict[str, Callable[[Result], object]]:
    common, other = (child.item for child in result.children()[:2])
    filters = [
        {"contains": common},
        {"excludes": common},
        {"starts_with": common},
        {"ends_with": [other, common]},
        {"min_length": 4},
        {"min_count": 2 * result.min_count},
        *({"kind": kind} for kind in ("closed", "maximal", "generators")),
    ]
    return {
        "no filter": lambda result: result,
        **{f.get("kind", next(iter(f))): partial(Result.filter, **f) for f in filters},
        **{f"sort by {by}": partial(Result.sort, by=by) for by in ("length", "pattern")},
        "children": lambda result: result.children([common]),
        "next items": lambda result: result.next_items([other, common]),
        "rules": Result.rules,
    }


def _page_seconds(result: Result, ask: Callable[[Result], object], *, fresh: bool) -> float:
    """A fresh result has worked out nothing for earlier questions."""

    def read_page() -> object:
        return list(ask(Result(result.table, result.options) if fresh else result)[:_PAGE])

    read_page()
    return best_seconds(read_page)


def main() -> None:
    parser = data_arguments(__doc__)
    parser.add_argument("--part", choices=["kinds", "pages"], help="default: both")
    arguments = parser.parse_args()
    if arguments.part != "pages":
        compare_kinds(arguments.data, arguments.only)
    if arguments.part != "kinds":
        for name in arguments.only or ["sign", "bms2"]:
            time_first_pages(arguments.data / f"{name}.spmf")


if __name__ == "__main__":
    main()
