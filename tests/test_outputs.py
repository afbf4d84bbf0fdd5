"""Output paths are checked before the work, and a failed write loses no result."""

import errno
import os
import re
import tempfile

import pytest

import qlearn


@pytest.fixture
def no_work(monkeypatch):
    for name in ("learn", "read_table", "distil_report"):
        monkeypatch.setattr(qlearn, name, lambda *_, **__: pytest.fail("the work has begun"))


def refuse(*_, **__):
    raise OSError(errno.EROFS, os.strerror(errno.EROFS))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn scenario2 --prior p.pl --facts p.pl", "overwrite the input"),
        ("learn scenario2 --prior p.pl --facts link.pl", "overwrite the input"),
        ("learn scenario2 -o s.pl --facts ./s.pl", "overwrite another output"),
        ("learn scenario2 --lattice a.svg --plot a.svg", "overwrite another output"),
        ("distil p.pl scenario2 -o p.pl", "overwrite the input"),
        (f"extract t.csv -o {'long' * 99}.pl", "too long"),
    ],
)
def test_clashes_are_refused_first(cli, river, tmp_path, no_work, words, message):
    river.save("p.pl")
    (tmp_path / "link.pl").symlink_to("p.pl")
    assert message in cli(*words.split(), status=2).err
    assert qlearn.load("p.pl") == river


@pytest.mark.parametrize(
    "words", ["extract t.csv -o kb.pl", "learn scenario2 --facts f.pl", "reproduce -o paper"]
)
def test_a_read_only_folder_is_refused_first(cli, no_work, monkeypatch, words):
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # permissions do not bind root
    assert "Read-only" in cli(*words.split(), status=2).err


def test_a_failed_write_loses_neither_the_rules_nor_the_other_files(
    cli, river, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: (refuse if b.name == "a.pl" else replace)(a, b))
    done = cli("learn", "scenario2", "-o", "a.pl", "--facts", "facts.pl", status=2)
    assert done.out.startswith(str(river))
    assert "cannot write a.pl" in done.err
    assert qlearn.load(re.search("copy of the rules is in (.*)", done.err)[1]) == river
    assert (tmp_path / "facts.pl").exists()


def test_a_comparison_outlives_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.warns(qlearn.QlearnWarning, match="was not saved"):
        result = qlearn.compare("scenario1", ["rules"], runs=2, jobs=1, folder=tmp_path)
    assert result.agents[0]["runs"] == 2
