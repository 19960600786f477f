"""The whole `everspan mine` process against SPMF's, each writing its patterns to a file."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.peers import Process, run_process, spmf
from benchmarks.runs import Run, data_arguments, load_runs

EVERSPAN = Path(sys.executable).with_name("everspan")


def mine(source: Path, flags: list[str], output: Path) -> Process:
    return run_process([EVERSPAN, "mine", source, *flags, "--output", output])


def checked(run: Run, folder: Path) -> Process:
    """The second of two runs: the first fills the cache of kernels, and gives the digest."""
    mine(run.path, run.flags, output := folder / "patterns.jsonl")
    records = map(json.loads, output.read_bytes().splitlines())
    run.check((record["pattern"], record["support"]) for record in records)
    return mine(run.path, run.flags, folder / "patterns.spmf")


def compare(runs: list[Run], folder: Path) -> None:
    speeds, memories = [], []
    for run in runs:
        ours = checked(run, folder)
        line = f"{run.path.name:20}{ours.seconds:6.2f} s{ours.peak_bytes / 1e6:6.0f} MB"
        if not run.benchmark:
            print(line, " ", *run.flags, flush=True)
            continue
        theirs = spmf(run)
        if theirs.patterns != run.patterns:
            raise SystemExit(f"{run.name}: SPMF found {theirs.patterns} patterns")
        speeds.append(theirs.process_seconds / ours.seconds)
        memories.append(ours.peak_bytes / theirs.peak_bytes)
        print(
            f"{line}   SPMF{theirs.process_seconds:6.2f} s{theirs.peak_bytes / 1e6:6.0f} MB"
            f"{speeds[-1]:7.1f}x as fast, {memories[-1]:.2f} of the memory",
            flush=True,
        )
    if speeds:
        speed, memory = geometric_mean(speeds), geometric_mean(memories)
        print(f"Geometric mean: {speed:.1f}x as fast, {memory:.2f} of the memory")


def time_start_up(folder: Path) -> None:
    tiny = {"tiny.spmf": "1 -1 2 3 -1 -2\n1 -1 3 -1 -2\n", "tiny.csv": "id,item\n1,a\n2,a\n"}
    for name, text in tiny.items():
        (folder / name).write_text(text)
        runs = (mine(folder / name, ["--min-count=2"], folder / "out.csv") for _ in range(3))
        print(f"{name:20}{min(run.seconds for run in runs):6.2f} s")


if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--others", action="store_true", help="check the other runs instead")
    arguments = parser.parse_args()
    chosen = [
        run
        for run in load_runs(arguments.data)
        if run.benchmark != arguments.others and (not arguments.only or run.name in arguments.only)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        time_start_up(Path(scratch))
        compare(chosen, Path(scratch))
