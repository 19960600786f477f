"""The headline benchmarks: a fresh mine against the peers, and updates against a fresh mine."""

from benchmarks import fresh, updates
from benchmarks.runs import benchmark_runs, data_arguments

if __name__ == "__main__":
    arguments = data_arguments(__doc__).parse_args()
    runs = benchmark_runs(arguments.data, arguments.only)
    fresh.report(runs)
    updates.report(runs, list(updates.HISTORIES))
