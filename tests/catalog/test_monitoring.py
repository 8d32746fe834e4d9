"""What a scheduler, a log collector and Prometheus learn of a run."""

import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.catalogue import SIZES, in_this_process, pausing
from wellframed import Catalog, WellframedError
from wellframed.catalog.run import crop_catalog
from wellframed.cli import main


@pytest.fixture
def crop(catalogue, monkeypatch, capsys):
    """The command's exit status, stdout and stderr."""
    catalogue.fill(20)

    def crop(*words, start=in_this_process):
        monkeypatch.setattr(
            "wellframed.catalog.monitoring.crop_catalog",
            lambda *arguments, summary: crop_catalog(*arguments, start, summary),
        )
        status = main(["crop", catalogue.source.address, catalogue.dest.address, *words])
        return status, *capsys.readouterr()

    return crop


def stored(catalogue, run):
    return json.loads(catalogue.dest.read(f"runs/{run}.json"))


def test_without_a_terminal_each_line_has_its_time(crop, monkeypatch):
    monkeypatch.setattr("wellframed.catalog.progress.LOG_SECONDS", 0)
    log = crop("--size", "a=32x32")[2]
    lines = log.splitlines()
    assert "\r" not in log and all(re.match(r"\d{4}-\S+ INFO ", line) for line in lines)
    assert "starts" in lines[0] and "left" in lines[2] and "20 cropped" in lines[-1]
    assert crop("--log-level", "warning")[2] == ""


def test_json_logs_have_an_object_a_line(crop, monkeypatch):
    monkeypatch.setattr("wellframed.catalog.progress.LOG_SECONDS", 0)
    lines = [
        json.loads(x) for x in crop("--size", "a=32x32", "--log-format", "json")[2].splitlines()
    ]
    events = [line["event"] for line in lines]
    assert list(dict.fromkeys(events)) == ["start", "plan", "progress", "end"]
    assert (lines[-1]["status"], lines[-1]["cropped"]) == ("done", 20)
    [refusal] = crop("--size", "big", "--log-format", "json")[2].splitlines()
    assert json.loads(refusal)["exit_status"] == 2


def test_the_summary_counts_flags_and_times_stages(crop, catalogue):
    summary = json.loads(crop("--size", "a=32x32", "--size", "b=200x100", "--json")[1])
    assert summary["flags"] == summary["catalogue_flags"] == {"low_resolution": 20}
    assert {"read", "decode", "infer", "render", "write"} <= set(summary["stage_seconds"])
    assert stored(catalogue, summary["run"]) == summary

    planned = json.loads(crop("--dry-run", "--json")[1])
    assert (planned["catalogue_photos"], planned["flags"]) == (20, {})
    assert len(catalogue.files("runs")) == 1


@pytest.mark.parametrize(
    ("error", "exit_status", "status"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (WellframedError("the disk is full"), 2, "failed"),
        (ZeroDivisionError(), 3, "failed"),
    ],
)
def test_a_run_that_stops_leaves_its_summary(crop, catalogue, error, exit_status, status):
    def stop():
        raise error

    ended, out, _ = crop("--size", "a=32x32", "--json", start=pausing(stop))
    summary = json.loads(out)
    assert (ended, summary["status"]) == (exit_status, status) and summary["cropped"] > 0
    assert stored(catalogue, summary["run"]) == summary


def test_a_refusal_is_stored_only_in_a_dest_of_ours(crop, catalogue):
    assert json.loads(crop("--size", "big", "--json")[1])["status"] == "refused"
    assert not catalogue.files("runs")
    crop("--size", "a=32x32")
    catalogue.source.delete(f"{number:04d}.jpg" for number in range(15))
    summary = json.loads(crop("--json")[1])
    assert summary["status"] == "refused" and "--allow-removals" in summary["error"]
    assert stored(catalogue, summary["run"]) == summary


def test_the_metrics_file_tells_how_the_last_run_ended(crop, tmp_path):
    path = tmp_path / "wellframed.prom"

    def metrics(*words):
        crop(*words, "--metrics-file", str(path))
        families = text_string_to_metric_families(path.read_text())
        return {(x.name, *x.labels.values()): x.value for one in families for x in one.samples}

    done = metrics("--size", "a=32x32")
    assert done["wellframed_run_photos", "cropped"] == done["wellframed_catalogue_photos",] == 20
    assert done["wellframed_run_status", "done"] == 1
    assert metrics("--size", "big")["wellframed_run_status", "refused"] == 1


def test_a_program_runs_the_job_and_gets_its_summary(catalogue):
    catalogue.fill(2)
    catalog = Catalog(catalogue.dest.address)
    assert catalog.run(catalogue.source.address, dry_run=True).plan.new == 2
    summary = catalog.run(catalogue.source.address, sizes="c=20x20", renditions=SIZES, keep_days=7)
    assert (summary.status, summary.cropped, summary.thumbnails_written) == ("done", 2, 6)
    assert catalogue.remembered()["keep_days"] == 7
    with pytest.raises(WellframedError, match="keep_day"):
        catalog.run(catalogue.source.address, keep_day=7)
