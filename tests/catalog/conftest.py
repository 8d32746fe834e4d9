from datetime import UTC, datetime, timedelta

import pytest

from support.catalogue import SIZES, Catalogue, NotIsolated
from support.centre_model import CentreSpec
from support.editor import Editor


@pytest.fixture
def models(monkeypatch):
    """The models by name. A test stands for an upgrade by replacing one."""
    specs = {"default": CentreSpec(), "gbvs": CentreSpec("corner-1", corner=True)}
    monkeypatch.setattr(
        "wellframed.planning.run_settings.find_model", lambda name, people: specs[name]
    )
    return specs


@pytest.fixture
def quick(models, monkeypatch):
    """No child processes, and spans so small that every test crosses their edges."""
    monkeypatch.setattr("wellframed.stages.isolated.Isolated", NotIsolated)
    for module in ("spans", "commit"):
        monkeypatch.setattr(f"wellframed.manifest.{module}.SPAN_ROWS", 8)


@pytest.fixture
def catalogue(quick, tmp_path):
    return Catalogue(tmp_path / "photos", tmp_path / "dest")


@pytest.fixture
def anywhere(quick, tmp_path, dest_address):
    """Once with a folder as DEST, once with a bucket."""
    return Catalogue(tmp_path / "photos", dest_address)


@pytest.fixture
def editor(catalogue, tmp_path, capsys):
    """Of six 120x90 photos, cropped to the sizes a (1:1) and b (2:1)."""
    catalogue.fill(6)
    catalogue.run(renditions=SIZES)
    return Editor(catalogue, tmp_path, capsys)


@pytest.fixture
def wait(monkeypatch):
    """Moves the calendar on by some days."""

    class Calendar(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + cls.ahead

    def wait(days):
        Calendar.ahead += timedelta(days=days)

    for module in ("manifest.cleanup", "manifest.snapshot", "overrides.imports"):
        monkeypatch.setattr(f"wellframed.{module}.datetime", Calendar)
    return wait


@pytest.fixture
def hurried(monkeypatch):
    """Every block reaches the journal, and the lease of a "killed" run lapses at once."""
    monkeypatch.setattr("wellframed.manifest.journal.FLUSH_SECONDS", 0)
    monkeypatch.setattr("wellframed.manifest.lease.LAPSE_SECONDS", 0)
