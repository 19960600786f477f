"""Mistakes at the command line get one line that names the cause."""

import os
from pathlib import Path

import psycopg
import pytest

from everspan.cli.database import explained
from everspan.errors import InvalidOptions
from everspan.settings import Settings
from tests.commands import outcome
from tests.processes import run

NOWHERE = "postgresql://me:hunter2@/db?host=/dev/null"


def test_a_folder_with_no_database_is_not_backed_up(tmp_path):
    message = outcome("backup", tmp_path / "out", "--data-dir", tmp_path / "typo")
    assert "There is no database in" in message
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("EVERSPAN_MAX_BODY_BYTES", "plenty")
    assert "EVERSPAN_MAX_BODY_BYTES" in outcome("keys", "list")


@pytest.mark.parametrize(
    ("typed", "meant"), [("REQUIRE_KEYS", "REQUIRE_KEY"), ("DB_URL", "DATABASE_URL")]
)
def test_a_misspelt_setting_is_refused(monkeypatch, tmp_path, typed, meant):
    monkeypatch.setenv(f"EVERSPAN_{typed}", "1")
    assert f"Try EVERSPAN_{meant}." in outcome("keys", "list", "--data-dir", tmp_path)


def test_variables_of_the_client_and_of_kubernetes_are_no_misspellings(monkeypatch):
    for name in ("URL", "API_KEY", "PUBLISH", "SERVICE_HOST", "SERVICE_PORT", "PORT_8000_TCP"):
        monkeypatch.setenv(f"EVERSPAN_{name}", "1")
    monkeypatch.setenv("EVERSPAN_LOG_LEVEL", "DEBUG")
    assert Settings.load().log_level == "debug"


def test_a_folder_is_never_taken_to_mean_the_database_of_the_url(tmp_path, monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", NOWHERE)
    assert "different databases" in outcome("keys", "reset", "--data-dir", tmp_path)


def test_a_port_in_the_host_is_not_taken_for_a_network_address(database_url):
    assert "--port" in run("serve", "--host=localhost:0", database_url=database_url).stderr


def test_a_worker_says_that_no_database_runs(tmp_path):
    assert "No database is running in" in run("worker", "--data-dir", tmp_path).stderr


def test_a_check_finds_no_worker_in_a_new_database(empty_database_url):
    assert "No worker" in run("worker", "--check", database_url=empty_database_url).stderr


def test_a_database_of_another_program_is_left_alone(empty_database_url, monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", empty_database_url)
    with psycopg.connect(empty_database_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE jobs ()")
        assert '"jobs" already exists' in outcome("keys", "list")
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        assert tables.fetchall() == [("jobs",)]


def test_a_backup_replaces_nothing_that_it_should_not(empty_database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", empty_database_url)
    monkeypatch.chdir(tmp_path)
    Path("old").write_text("the last good backup")
    os.mkfifo("pipe")
    assert "holds nothing" in outcome("backup", "old")
    assert "no folder typo" in outcome("backup", "typo/new")
    for name in ("pipe", "-"):
        assert "ordinary file" in outcome("backup", name)
    assert Path("old").read_text() == "the last good backup"


@pytest.mark.parametrize(
    "start", ["postgres//me:hunter2", "postgres://me:a@hunter2", "postgres://me:hunter2/b"]
)
def test_a_malformed_url_is_not_quoted(start):
    url = f"{start}@localhost/db"
    with pytest.raises(InvalidOptions, match="must look like") as raised, explained(url):
        pass
    assert "hunter2" not in str(raised.value)


def test_a_database_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", NOWHERE)
    message = outcome("keys", "list")
    assert "cannot be reached" in message and "hunter2" not in message


def test_a_cut_archive_restores_nothing(database_url, empty_database_url, tmp_path, monkeypatch):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", database_url)
    assert not outcome("backup", whole)
    cut.write_bytes(whole.read_bytes()[:-200])
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", empty_database_url)
    assert "Nothing was changed" in outcome("restore", cut)
    assert not outcome("restore", whole)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/operation.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
