"""A fresh mine against the fastest installable peers, on the standard workloads.

Each side reads the file and mines it, by its own clock and without its start-up.
"""

from statistics import geometric_mean

import everspan
from benchmarks import peers
from benchmarks.runs import (
    Run,
    benchmark_runs,
    best_seconds,
    data_arguments,
    print_heading,
    print_row,
)


def mine(run: Run) -> everspan.Result:
    return everspan.mine(everspan.read(run.path), **run.mining)


def best_peer(run: Run, singles: int) -> tuple[float, str]:
    """The fastest of those that find as many patterns as we do."""
    found = {"SPMF": (peers.spmf(run), run.patterns)}
    for miner in peers.EFFSPM_MINERS:
        found[f"effspm {miner}"] = (peers.effspm(run, miner), run.patterns - singles)
    return min((peer.seconds, name) for name, (peer, due) in found.items() if peer.patterns == due)


def report(runs: list[Run]) -> None:
    print_heading("Data", "Count", "Patterns", "Everspan", "Fastest peer", "Its time", "Ratio")
    ratios = []
    for run in runs:
        result = mine(run)
        run.check((found.pattern, found.support) for found in result)
        ours = best_seconds(lambda run=run: mine(run))
        theirs, name = best_peer(run, len(result.filter(max_length=1)))
        ratios.append(theirs / ours)
        times = f"{ours * 1000:.0f} ms", name, f"{theirs:.2f} s", f"{ratios[-1]:.0f}x"
        print_row(run.name, run.min_count, f"{run.patterns:,}", *times)
    print_row("Geometric mean", *[""] * 5, f"{geometric_mean(ratios):.0f}x")


if __name__ == "__main__":
    arguments = data_arguments(__doc__).parse_args()
    report(benchmark_runs(arguments.data, arguments.only))
