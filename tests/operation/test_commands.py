"""Mistakes at the command line get one line that names the cause."""

from pathlib import Path

import pytest

from everspan.cli import main
from everspan.settings import Settings


def refusal(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


def test_a_folder_with_no_database_is_not_backed_up(tmp_path, monkeypatch):
    monkeypatch.delenv("EVERSPAN_DATABASE_URL", raising=False)
    message = refusal("backup", tmp_path / "out", "--data-dir", tmp_path / "typo")
    assert "There is no database in" in message
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("EVERSPAN_MAX_BODY_BYTES", "plenty")
    assert "EVERSPAN_MAX_BODY_BYTES" in refusal("keys", "list")


def test_a_malformed_url_is_not_quoted(monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", "postgres//me:hunter2@localhost")
    message = refusal("keys", "list")
    assert "must look like" in message and "hunter2" not in message


def test_a_database_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", f"postgresql://me:hunter2@/db?host={tmp_path}")
    message = refusal("keys", "list")
    assert "cannot be reached" in message and "hunter2" not in message


def test_a_cut_archive_restores_nothing(database_url, empty_database_url, tmp_path, monkeypatch):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", database_url)
    assert not refusal("backup", whole)
    cut.write_bytes(whole.read_bytes()[:-200])
    monkeypatch.setenv("EVERSPAN_DATABASE_URL", empty_database_url)
    assert "Nothing was changed" in refusal("restore", cut)
    assert not refusal("restore", whole)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/operation.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
