"""MISP against IncSpan+, in the three comparisons of the MISP paper, with a plot.

Each point is the mean of five batches, each of which appends events to 1% of the sequences.
"""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.runs import Run, benchmark_runs, data_arguments, print_heading, print_row
from benchmarks.updates import appended, load_sequences, play, warm_up
from everspan.formats.records import to_batch

ALGORITHMS = {"misp": "MISP", "incspan_plus": "IncSpan+"}
MEASURES = ("Update, ms", "Projections per update", "Buffered patterns")
COUNT_FACTORS = (1, 1.25, 1.5, 2, 3)


def measure(run: Run) -> dict[str, list[tuple[float, ...]]]:
    """By algorithm, a row for each threshold: the count, then `MEASURES`."""
    sequences = load_sequences(run)
    history = appended(sequences, len(sequences) // 100, 5)
    points: dict[str, list[tuple[float, ...]]] = {name: [] for name in ALGORITHMS.values()}
    for count in (round(factor * run.min_count) for factor in COUNT_FACTORS):
        for algorithm, name in ALGORITHMS.items():
            plays = (
                play(history, to_batch, min_count=count, algorithm=algorithm) for _ in range(3)
            )
            seconds, recounted, miner = min(plays, key=lambda played: played.seconds)
            points[name].append((count, seconds * 1e3, recounted, len(miner.boundary())))
            print_row(run.name, name, count, *(f"{value:,.1f}" for value in points[name][-1][1:]))
    return points


def report(runs: list[Run], picture: Path | None) -> None:
    warm_up()
    print_heading("Data", "Algorithm", "Count", *MEASURES)
    figure = Figure(figsize=(11, 2.9 * len(runs)), layout="constrained")
    for run, row in zip(runs, figure.subplots(len(runs), 3, squeeze=False), strict=True):
        for name, points in measure(run).items():
            counts, *columns = zip(*points, strict=True)
            for axes, title, values in zip(row, MEASURES, columns, strict=True):
                axes.plot(counts, values, marker="o", label=name)
                axes.set(title=f"{run.name}: {title}", xlabel="min_count")
        for axes in row:
            axes.set_ylim(bottom=0)
        row[0].legend()
    if picture:
        figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--picture", type=Path, help="where to save the plot")
    arguments = parser.parse_args()
    chosen = benchmark_runs(arguments.data, arguments.only or ("syn20k", "leviathan"))
    report(chosen, arguments.picture)
