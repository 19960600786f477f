"""The examples in the README and the docs run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import Server

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DEFAULT_URL = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def server(module_database_url):
    """One for all pages, as a reader would have, so that no other test takes their names."""
    with Server(database_url=module_database_url) as running:
        yield running


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run(command, script, server, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    finished = subprocess.run(
        [*command, script.replace(DEFAULT_URL, server.url)],
        cwd=folder,
        env=os.environ | {"EVERSPAN_URL": server.url, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_in_order(page, server, tmp_path):
    run([sys.executable, "-c"], "\n".join(blocks(page, "python")), server, tmp_path)


def test_the_tutorials_commands_print_what_it_shows(server, tmp_path):
    page = ROOT / "docs" / "tutorial.md"
    commands = [block for block in blocks(page, "sh") if "everspan serve" not in block]
    printed = run(["sh", "-ec"], "\n".join(commands), server, tmp_path)
    for shown in blocks(page, "text"):
        assert shown.split() and " ".join(shown.split()) in " ".join(printed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert heading in {re.sub(r"[^\w\- ]", "", t.lower()).replace(" ", "-") for t in titles}
