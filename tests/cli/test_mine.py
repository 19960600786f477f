import io
import json
import os
import pty
import subprocess
import sys

import polars as pl
import pytest

from everspan.cli import create_app
from everspan.cli.options import FLAGS
from everspan.cli.progress import compile_notice, progress_bar
from everspan.engine.compiler import step
from everspan.engine.progress import Progress
from everspan.formats.options import ReadOptions
from everspan.options import MiningOptions
from tests import naive
from tests.commands import outcome

SEQUENCES = [[["a"], ["b", "c"], ["a"]], [["a"], ["c"], ["b"]], [["b", "c"], ["a"]]]
SPMF = "a -1 b c -1 a -1 -2\na -1 c -1 b -1 -2\nb c -1 a -1 -2\n"


@pytest.fixture
def mine(tmp_path, monkeypatch, capsys):
    """Run `everspan mine` beside `data.spmf`. Gives the error, or 0, and the output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.spmf").write_text(SPMF)

    def run(arguments):
        return outcome("mine", *arguments.split()), capsys.readouterr().out

    return run


def supports(records):
    return {naive.pattern_of(record["pattern"]): record["support"] for record in records}


def test_a_table_by_default(mine):
    status, output = mine("data.spmf --min-count 2 --kind maximal --contains c --sort length")
    assert status == 0
    assert output.splitlines() == [
        "support   share  pattern",
        "      2  66.67%  (b, c) → a",
        "      2  66.67%  a → c",
        "2 patterns (3 sequences, min_count 2)",
    ]
    assert "The first 1 of 9 patterns" in mine("data.spmf --min-count 2 --limit 1")[1]


def test_standard_input_and_output(mine, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SPMF.encode())))
    _, output = mine("- --min-support 1 --exclude a --exclude c --format jsonl")
    assert supports(map(json.loads, output.splitlines())) == {(("b",),): 3}


def test_an_event_log_to_a_file(mine, tmp_path):
    rows = (
        f"{id},0{day + 1}/02/2026,{item}\n"
        for id, events in enumerate(SEQUENCES)
        for day, event in enumerate(events)
        for item in event
    )
    (tmp_path / "log.csv").write_text("".join(rows))
    command = "log.csv --min-count 2 --id-column 1 --time-column 2 --item-column 3 -o out.parquet"
    assert "set --date-order to dmy or mdy" in mine(command)[0]
    assert not (tmp_path / "out.parquet").exists()
    assert mine(f"{command} --date-order dmy") == (0, "")
    from_spmf = map(json.loads, mine("data.spmf --min-count 2 --format jsonl")[1].splitlines())
    assert pl.read_parquet("out.parquet").to_dicts() == list(from_spmf)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data.spmf", "give one threshold: --min-support, --min-count, both of them, or --top-k"),
        ("data.spmf --min-support 5", "--min-support: Input should be less than or equal to 1"),
        ("data.spmf --min-count 1 --max-interval 2d", "--max-interval needs times"),
        ("data.spmf --min-count 1 --max-patterns 3", "--max-patterns"),
        ("min_count.csv --min-count 1", "there is no file min_count.csv"),
        ("data.spmf --min-count 1 -o data.spmf", "--output is the file to be mined"),
        ("data.spmf --min-count 1 -o no/out.csv", "there is no folder 'no'"),
        ("data.spmf --min-count 1 -o out.xlsx", "tells no format"),
    ],
)
def test_a_fault_is_one_line(mine, arguments, message):
    error, output = mine(arguments)
    assert (error[:10], error.count("\n"), output) == ("everspan: ", 0, "")
    assert message in error


def test_every_option_has_a_flag():
    create_app(["mine"])
    assert {*MiningOptions.model_fields, *ReadOptions.model_fields, "kind"} <= FLAGS.keys()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numba"}),
        ("mine data.spmf --min-count 2 -o out.csv", {"rich"}),
    ],
)
def test_only_what_is_needed_is_imported(mine, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "everspan", *arguments.split()]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"polars", "fastapi", "sqlalchemy", "psycopg", "httpx", *unwanted}


def test_a_reader_that_stops_early_gets_no_traceback(mine, tmp_path):
    (tmp_path / "wide.txt").write_text("a b c d e f g h i j k l m n o\n")
    arguments = ["mine", "wide.txt", "--min-count=1", "--format=jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "everspan", *arguments], **pipes) as process:
        assert json.loads(process.stdout.readline())["support"] == 1
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_a_bar_is_drawn_only_on_a_terminal(monkeypatch):
    with progress_bar() as monitor:
        assert monitor is None
    screen, terminal = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("everspan.cli.progress._PATIENCE_SECONDS", -1)
    with os.fdopen(terminal, "w") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        with progress_bar() as monitor:
            monitor(Progress(1, 0.1))
            monitor(Progress(1234, 0.5))
    drawn = b""
    while b"1,234 patterns" not in drawn:
        drawn += os.read(screen, 1 << 16)
    os.close(screen)
    assert b"50%" in drawn


@pytest.mark.skipif(os.environ.get("NUMBA_DISABLE_JIT") == "1", reason="nothing is compiled")
def test_compiling_is_announced_once(capsys):
    with compile_notice():
        for signature in "(int64,)", "(float64,)":
            step(lambda number: number).compile(signature)
    assert capsys.readouterr().err.count("Compiling") == 1
