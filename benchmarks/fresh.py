"""A fresh mine against the fastest installable peers, on the standard workloads.

Each side reads the file and mines it, by its own clock and without its start-up.
"""

from statistics import geometric_mean

import everspan
from benchmarks import peers
from benchmarks.runs import Run, benchmark_runs, best_seconds, data_arguments


def our_seconds(run: Run, threads: int | None) -> float:
    return best_seconds(
        lambda: everspan.mine(everspan.read(run.path), threads=threads, **run.mining)
    )


def best_peer(run: Run, singles: int) -> tuple[float, str]:
    """The fastest of those that find as many patterns as we do."""
    found = {"SPMF": (peers.spmf(run), run.patterns)}
    for miner in peers.EFFSPM_MINERS:
        found[f"effspm {miner}"] = (peers.effspm(run, miner), run.patterns - singles)
    return min((peer.seconds, name) for name, (peer, due) in found.items() if peer.patterns == due)


def report(runs: list[Run]) -> None:
    print(
        "| Data | Count | Patterns | Everspan | Fastest peer | Its time | Ratio | 2 threads / 1 |"
    )
    print("|---" * 8 + "|")
    ratios = []
    for run in runs:
        result = everspan.mine(everspan.read(run.path), **run.mining)
        run.check((found.pattern, found.support) for found in result)
        ours, one_thread = our_seconds(run, None), our_seconds(run, 1)
        theirs, name = best_peer(run, len(result.filter(max_length=1)))
        ratios.append(theirs / ours)
        print(
            f"| {run.name} | {run.min_count} | {run.patterns:,} | {ours * 1000:.0f} ms | {name} "
            f"| {theirs:.2f} s | {ratios[-1]:.0f}x | {one_thread / ours:.2f}x |",
            flush=True,
        )
    print(f"\nGeometric mean {geometric_mean(ratios):.0f}x, worst {min(ratios):.0f}x.")


if __name__ == "__main__":
    arguments = data_arguments(__doc__).parse_args()
    report(benchmark_runs(arguments.data, arguments.only))
